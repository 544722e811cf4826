from collections.abc import Callable
from typing import Any, NoReturn

class Writer:
    """Gathers records for a tailrace_sink. Any thread may use it."""

    def __init__(
        self,
        address: int,
        allows_breaks: bool,
        as_dict: Callable[[object], dict[str, Any]],
        as_field: Callable[[object], tuple[int, object]],
        fail: Callable[[int], NoReturn],
        /,
    ) -> None: ...
    def write(self, record: object, /) -> None: ...
    def write_bytes(self, data: bytes, /) -> None: ...
    def flush(self) -> None:
        """Hand the sink all that was written."""

    def send(self) -> None:
        """The same, but a failure is left for the next of the other calls to raise."""

    def detach(self) -> None:
        """Flush, and never touch the sink again, even if that fails."""
