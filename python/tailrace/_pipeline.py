"""Options, errors, counters and callbacks, and the running of a whole pipeline."""

import datetime
import logging
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from tailrace._library import ffi, lib

Path = str | os.PathLike[str]
Scalar = Path | int | bool | datetime.timedelta
Option = Scalar | Sequence[Path] | Mapping[str, str] | None

log = logging.getLogger("tailrace")


class Error(Exception):
    """The library has failed. The message says where, why and what to do."""


class UsageError(Error, ValueError):
    """The options are wrong, and nothing was written."""


@dataclass(frozen=True)
class File:
    """A published file."""

    path: str
    records: int
    bytes: int
    checksum: str


@dataclass(frozen=True)
class Counts:
    written: int
    rejected: int
    published: int
    dropped: int


FileHandler = Callable[[File], object]


def text_of(pointer: Any) -> str:
    return os.fsdecode(ffi.string(pointer))


def raise_status(status: int, message: Any) -> NoReturn:
    raise (UsageError if status == lib.TAILRACE_USAGE else Error)(text_of(message))


def spell(name: str, value: Option) -> Iterator[str]:
    """What the command line would say, once for each use of the flag."""
    if isinstance(value, bool):
        yield str(value).lower()
    elif isinstance(value, datetime.timedelta):
        yield f"{value / datetime.timedelta(milliseconds=1):f}ms"
    elif isinstance(value, Mapping):
        yield from (f"{key}{':' if name == 'schema' else '='}{item}" for key, item in value.items())
    elif isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, Sequence):
        has_commas = name in ("fields", "drop", "columns")
        yield from (os.fspath(item).replace(",", "\\,") if has_commas else os.fspath(item) for item in value)
    elif value is not None:
        yield str(value)


def c_text(text: Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError(f"{text!r} holds a NUL; remove it")
    return encoded


@dataclass
class Listener:
    on_file: FileHandler | None
    failures: list[BaseException] = field(default_factory=list)


@ffi.def_extern()  # type: ignore[untyped-decorator]
def deliver_notice(_: Any, notice: Any) -> None:
    log.warning("%s", ffi.string(notice).decode(errors="backslashreplace").translate(CONTROLS))


@ffi.def_extern()  # type: ignore[untyped-decorator]
def deliver_file(context: Any, file: Any) -> None:
    listener = ffi.from_handle(context)
    try:
        listener.on_file(File(text_of(file.path), file.records, file.bytes, text_of(file.checksum)))
    except BaseException as failure:
        listener.failures.append(failure)


# A notice may quote the input, which must not steer a terminal or forge a line of the log.
CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}


def free(config: Any, pipeline: Any) -> None:
    lib.tailrace_pipeline_free(pipeline)
    lib.tailrace_config_free(config)


class Handle:
    """A tailrace_pipeline with its config."""

    def __init__(self, options: Mapping[str, Option], on_file: FileHandler | None = None) -> None:
        config = lib.tailrace_config_new()
        self.pointer = lib.tailrace_pipeline_new(config) if config else ffi.NULL
        # At exit the library's threads may still be using them.
        weakref.finalize(self, free, config, self.pointer).atexit = False
        if not self.pointer:
            raise MemoryError
        configure(config, options)
        self._listener = Listener(on_file)
        self._context = ffi.new_handle(self._listener)
        lib.tailrace_pipeline_on_notice(self.pointer, lib.deliver_notice, ffi.NULL)
        if on_file:
            lib.tailrace_pipeline_on_file(self.pointer, lib.deliver_file, self._context)

    def fail(self, status: int) -> NoReturn:
        raise_status(status, lib.tailrace_pipeline_error(self.pointer))

    def check(self, status: int) -> None:
        """Rejects are no failure: they are logged, counted and kept."""
        if status in (lib.TAILRACE_FAILED, lib.TAILRACE_USAGE):
            self.fail(status)
        if self._listener.failures:
            raise self._listener.failures.pop(0)

    @property
    def counts(self) -> Counts:
        counters = ("RECORDS_WRITTEN", "RECORDS_REJECTED", "FILES_PUBLISHED", "RECORDS_DROPPED")
        return Counts(*(lib.tailrace_pipeline_count(self.pointer, getattr(lib, f"TAILRACE_{c}")) for c in counters))


def configure(config: Any, options: Mapping[str, Option]) -> None:
    # A file fills in only what is not set, so it comes last.
    for name in sorted(options, key=lambda name: name == "config"):
        for value in map(c_text, spell(name, options[name])):
            if name == "config":
                status = lib.tailrace_config_load(config, value)
            else:
                status = lib.tailrace_config_set(config, c_text(name.replace("_", "-")), value)
            if status != lib.TAILRACE_OK:
                raise_status(status, lib.tailrace_config_error(config))


class Pipeline:
    """What `tailrace run` does. Another thread may stop it, roll its files and read its counts."""

    def __init__(
        self,
        inputs: Path | Sequence[Path] | None = None,
        output: Path | None = None,
        *,
        on_file: FileHandler | None = None,
        **options: Option,
    ) -> None:
        self._handle = Handle({"input": inputs, "output": output, **options}, on_file)

    def run(self) -> bool:
        """Return whether it came to an end, and was not stopped among its files. Ctrl-C commits before it is raised."""
        statuses: list[int] = []
        ended = threading.Event()

        def work() -> None:
            statuses.append(lib.tailrace_pipeline_run(self._handle.pointer))
            ended.set()

        # Python handles signals only between its own steps, so this thread must stay out of the library.
        threading.Thread(target=work, name="tailrace").start()
        try:
            ended.wait()
        except BaseException:
            self.stop()
            ended.wait()
            raise
        self._handle.check(statuses[0])
        return bool(statuses[0] != lib.TAILRACE_INTERRUPTED)

    def stop(self) -> None:
        lib.tailrace_pipeline_stop(self._handle.pointer)

    def roll(self) -> None:
        lib.tailrace_pipeline_roll(self._handle.pointer)

    @property
    def counts(self) -> Counts:
        return self._handle.counts


def run(
    inputs: Path | Sequence[Path] | None = None,
    output: Path | None = None,
    *,
    on_file: FileHandler | None = None,
    **options: Option,
) -> Counts:
    """Land the inputs, as `tailrace run INPUTS -o OUTPUT` does."""
    pipeline = Pipeline(inputs, output, on_file=on_file, **options)
    pipeline.run()
    return pipeline.counts
