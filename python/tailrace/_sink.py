"""Sinks, and the groups in them."""

import contextlib
import os
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import TracebackType
from typing import Any, Literal, TypeVar

from tailrace._library import ffi, lib
from tailrace._pipeline import Counts, Error, FileHandler, Handle, Option, Path, c_text
from tailrace._values import as_dict, as_field
from tailrace._writer import Writer

Self = TypeVar("Self", bound="Stream")

# The longest that a record waits in Python before a sink that commits by itself gets it.
LINGER_SECONDS = 0.05


def has_own_line_rules(options: Mapping[str, Option]) -> bool:
    rules = ("input_format", "multiline", "config")
    return any(value and value != "lines" and name.startswith(rules) for name, value in options.items())


class Link:
    """An open tailrace_sink. It is apart from its Stream so that it can be ended when that is forgotten."""

    def __init__(self, handle: Handle, pointer: Any, allows_breaks: bool, parent: "Link | None") -> None:
        self.handle = handle
        self.pointer = pointer
        self.allows_breaks = allows_breaks
        self.writer = Writer(int(ffi.cast("uintptr_t", pointer)), allows_breaks, as_dict, as_field, handle.fail)
        self.siblings: set[Link] = parent.children if parent else set()
        self.children: set[Link] = set()
        # One for a sink and all of its groups, since ending one frees those in it.
        self.lock: threading.RLock = parent.lock if parent else threading.RLock()
        self.ended = threading.Event()
        self.siblings.add(self)

    @contextlib.contextmanager
    def flushed(self) -> Iterator[Any]:
        with self.lock:
            if self.ended.is_set():
                raise ValueError("the sink is closed")
            self.writer.flush()
            yield self.pointer

    def end(self, close: bool) -> None:
        with self.lock:
            if self.ended.is_set():
                return
            self.ended.set()
            self.siblings.discard(self)
            for child in list(self.children):
                child.end(close=False)
            try:
                self.writer.detach()
            except Error:
                lib.tailrace_sink_abandon(self.pointer)
                if close:
                    raise
                return
            if close:
                self.handle.check(lib.tailrace_sink_close(self.pointer))
            else:
                lib.tailrace_sink_abandon(self.pointer)

    def keep_flushing(self) -> None:
        while not self.ended.wait(LINGER_SECONDS):
            self.writer.send()


def forget(link: Link, owner: int) -> None:
    # A forked process has the sink's memory, and not its threads.
    if owner == os.getpid() and not link.ended.is_set():
        link.end(close=False)
        warnings.warn("a tailrace sink was never closed, so it is abandoned", RuntimeWarning, stacklevel=1)


class Stream:
    """Takes records from any thread. As a context manager it closes at the end, and is abandoned by an exception."""

    write: Callable[[object], None]
    """Write one record: a dict, a named tuple or a dataclass, or one line as str or bytes."""
    write_bytes: Callable[[bytes], None]
    """Write bytes as a file in the input format would hold them, in pieces of any size."""

    def __init__(self, handle: Handle, pointer: Any, allows_breaks: bool, parent: Link | None = None) -> None:
        self._link = Link(handle, pointer, allows_breaks, parent)
        self.write = self._link.writer.write
        self.write_bytes = self._link.writer.write_bytes
        weakref.finalize(self, forget, self._link, os.getpid())

    def write_all(self, records: Iterable[object]) -> None:
        if isinstance(records, str | bytes | Mapping):
            raise TypeError("write_all() takes many records, and this is one; use write()")
        deque(map(self.write, records), maxlen=0)

    def mark(self) -> None:
        """End a window."""
        with self._link.flushed() as pointer:
            self._link.handle.check(lib.tailrace_sink_mark(pointer))

    def group(self, name: str | None = None, level: str | None = None) -> "Group":
        """Begin a group, whose records land together when it is closed, or not at all. Its name is {source}."""
        link, group = self._link, ffi.new("tailrace_sink **")
        texts = [ffi.NULL if text is None else c_text(text) for text in (level, name)]
        with link.flushed() as pointer:
            link.handle.check(lib.tailrace_sink_begin(pointer, *texts, group))
            return Group(link.handle, group[0], link.allows_breaks, link)

    def close(self) -> None:
        self._link.end(close=True)

    def abandon(self) -> None:
        """End without publishing the open files. What only the caller commits is dropped if it has not been."""
        self._link.end(close=False)

    @property
    def counts(self) -> Counts:
        """What has been committed."""
        return self._link.handle.counts

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self._link.end(close=kind is None)


class Group(Stream):
    """A sink within a sink. Stream.group() begins one."""


class Sink(Stream):
    """Lands what a program writes. Closing it publishes everything.

    With `resume` only commit() commits, and `position` is what the last commit was given, even in an earlier run.
    """

    def __init__(
        self, output: Path | None = None, *, resume: bool = False, on_file: FileHandler | None = None, **options: Option
    ) -> None:
        handle = Handle({"output": output, **options}, on_file)
        position, sink = ffi.new("tailrace_bytes *"), ffi.new("tailrace_sink **")
        status = lib.tailrace_sink_open(handle.pointer, position if resume else ffi.NULL, sink)
        if status != lib.TAILRACE_OK:
            handle.fail(status)
        super().__init__(handle, sink[0], has_own_line_rules(options))
        self.position: bytes = ffi.buffer(position.data, position.len)[:] if position.len else b""
        if not resume:
            threading.Thread(target=self._link.keep_flushing, name="tailrace", daemon=True).start()

    def commit(self, position: bytes = b"") -> None:
        """Make all that was written durable together with the position, and publish the finished files."""
        if not isinstance(position, bytes):
            raise TypeError(f"a position is bytes, not {type(position).__name__}; write str(position).encode()")
        with self._link.flushed() as pointer:
            self._link.handle.check(lib.tailrace_sink_commit(pointer, position, len(position)))
            self.position = position

    def step(self, step: Literal["drain", "checkpoint", "reset", "retire"], checkpoint: int) -> None:
        """Follow a host engine's checkpoints, with the option `checkpoints`."""
        with self._link.flushed() as pointer:
            status = lib.tailrace_sink_step(pointer, getattr(lib, f"TAILRACE_{step.upper()}"), checkpoint)
            self._link.handle.check(status)
