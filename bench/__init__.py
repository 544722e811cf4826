"""tailrace beside its fastest peers. Run `python -m bench --help`."""
