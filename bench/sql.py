"""DuckDB's readers, with every setting spelled out so that it spends no time on guessing."""

from collections.abc import Sequence
from pathlib import Path

from bench import output
from bench.conversion import Fields


def top_level(fields: Fields) -> dict[str, str]:
    """Gather dotted paths into STRUCT types."""
    columns = {}
    for name in dict.fromkeys(path.split(".")[0] for path in fields):
        inner = {path.split(".", 1)[1]: kind for path, kind in fields.items() if path.startswith(name + ".")}
        members = ", ".join(f'"{member}" {kind}' for member, kind in top_level(inner).items())
        columns[name] = f"STRUCT({members})" if inner else fields[name]
    return columns


def source(files: Sequence[str]) -> str:
    """Polars gives compressed partitions plain names, so the content decides the compression."""
    return f"{list(files)}, compression='{output.decompressor(Path(files[0])) or 'uncompressed'}'"


def select_json(files: Sequence[str], fields: Fields, extra: str = "") -> str:
    columns = ", ".join('"{}" AS "{}"'.format(path.replace(".", '"."'), path) for path in fields)
    layout = "array" if files[0].endswith(".json") else "newline_delimited"
    return (
        f"SELECT {columns}{extra} FROM read_json({source(files)}, columns={top_level(fields)}, "
        f"format='{layout}', hive_partitioning=false)"
    )


def select_groups(files: Sequence[str], fields: Fields, pattern: str) -> str:
    """Match each line once, for all of its groups."""
    return (
        f"SELECT unnest(regexp_extract(line, '{pattern}', {list(fields)})) FROM read_csv({source(files)}, "
        "columns={'line': 'VARCHAR'}, header=false, auto_detect=false, delim=e'\\x01', quote='', escape='')"
    )


def select_csv(files: Sequence[str], fields: Fields, extra: str = "", *, parallel: bool = True) -> str:
    """Read all of the files' columns. Only an empty cell without quotes is null."""
    return (
        f"SELECT *{extra} FROM read_csv({source(files)}, columns={dict(fields)}, header=true, auto_detect=false, "
        f"""parallel={parallel}, delim=',', quote='"', escape='"', allow_quoted_nulls=false, hive_partitioning=false)"""
    )
