"""--file-mode and --dir-mode."""

import stat
from pathlib import Path

import pytest
from support.command import wait_until
from support.files import published, write

MODES = "--file-mode 0640 --dir-mode 0750"


def under_umask(mask):
    return f"sh -c 'umask {mask} && exec \"$@\"' sh"


def mode(path):
    return stat.S_IMODE(Path(path).lstat().st_mode)


@pytest.mark.parametrize("mask", ["000", "077"])
@pytest.mark.parametrize("options", ["", "--in-place --compress-closed gzip", "--move-to made/done"])
def test_files_and_folders_have_their_modes_whatever_the_umask(tailrace, mask, options):
    write("in.jsonl", '{"k":"a"}\n{\n')
    arguments = (
        f"in.jsonl -o made/out/{{.k}}/x/{{id}}.jsonl {MODES} --checksum-file --success-file --announce made/told"
    )
    tailrace.run(f"{arguments} {options}", status=3, under=under_umask(mask))
    paths = [Path("made"), *(path for path in Path("made").rglob("*") if ".tailrace" not in path.parent.parts)]
    assert sum(path.is_file() for path in paths) == 5
    assert {path: mode(path) for path in paths} == {path: 0o750 if path.is_dir() else 0o640 for path in paths}


@pytest.mark.parametrize(("options", "most"), [(MODES, 0o750), ("--file-mode 0600", 0o700)])
def test_unfinished_files_and_the_state_are_never_more_open(tailrace, options, most):
    run = tailrace.start(f"-o out/{{id}}.log --commit-interval 10ms {options}", under=under_umask("000"))
    run.send("secret\n" * 20_000)
    staged = wait_until(lambda: next(Path("out/.tailrace").glob("*/f1"), None))
    (stage,) = Path("out/.tailrace").iterdir()
    modes = {entry.name: mode(entry) for entry in stage.iterdir() if entry.name.startswith(("spool", "l"))}
    modes["staged"] = mode(staged)
    assert any(name.startswith("spool") for name in modes)
    assert set(modes.values()) == {most & 0o666}
    assert mode(stage) == most


def test_a_file_can_be_read_only(tailrace):
    write("in.log", "one\n")
    tailrace.run("in.log -o out/{id}.log --file-mode 0444 --checksum-file")
    assert [mode(f"out/{name}") for name in published()] == [0o444, 0o444]


def test_folders_that_are_there_keep_their_modes_and_hand_down_their_group(tailrace):
    write("in.jsonl", '{"k":"a"}\n')
    Path("out").mkdir()
    Path("out").chmod(0o2777)
    tailrace.run(f"in.jsonl -o out/{{.k}}/{{id}}.jsonl {MODES}", under=under_umask("077"))
    assert (mode("out"), mode("out/a")) == (0o2777, 0o2750)
