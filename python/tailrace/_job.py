"""Jobs of bundles."""

from collections.abc import Iterable, Mapping

from tailrace._library import ffi, lib
from tailrace._pipeline import File, Handle, Option, Path, c_text, text_of
from tailrace._sink import Stream, has_own_line_rules


class Bundle(Stream):
    """A part of a job, which shows only if it is closed and its receipt is given to Job.finalise()."""

    def __init__(self, job: str, options: Mapping[str, Option]) -> None:
        handle = Handle(options)
        receipt, sink = ffi.new("tailrace_receipt *"), ffi.new("tailrace_sink **")
        handle.check(lib.tailrace_bundle_open(handle.pointer, c_text(job), receipt, sink))
        super().__init__(handle, sink[0], has_own_line_rules(options))
        self.receipt = text_of(receipt.text)


class Job:
    """One output that many threads, processes or machines write. It can be pickled. Making it checks the options."""

    def __init__(self, name: str, output: Path | None = None, **options: Option) -> None:
        self.name = name
        self._options = {"output": output, **options}
        handle = Handle(self._options)
        handle.check(lib.tailrace_job_validate(handle.pointer, c_text(name)))

    def initialise(self) -> bool:
        """Return whether there is work to do. If an earlier run came as far as finalising, that is completed."""
        handle, finalised = Handle(self._options), ffi.new("int *")
        handle.check(lib.tailrace_job_initialise(handle.pointer, c_text(self.name), finalised))
        return not finalised[0]

    def bundle(self) -> Bundle:
        return Bundle(self.name, self._options)

    def finalise(self, receipts: Iterable[str], *, keep_temporary: bool = False) -> list[File]:
        """Publish these bundles, in this order, and remove the others. It is safe to repeat."""
        files: list[File] = []
        handle = Handle(self._options, files.append)
        given = [(c_text(receipt),) for receipt in receipts]
        array = ffi.new("tailrace_receipt[]", given)
        handle.check(lib.tailrace_job_finalise(handle.pointer, c_text(self.name), array, len(given), keep_temporary))
        return files
