"""Runs that never end by themselves."""

import signal

from .process import wait_until
from .trial import Trial

# A file is full with the last record of a batch. Where a stop has left them out of step, it ends by being idle.
ROLL = ("--roll-count", "4", "--roll-idle", "300ms")


class LiveTrial(Trial):
    """Ends each run with SIGTERM once all has landed, unless a fault has ended it."""

    makes_the_same_calls = False

    def has_all_landed(self):
        raise NotImplementedError

    def see_through(self, process):
        def is_over():
            if not process.alive or "cannot read" in process.said or "but cannot be" in process.said:
                return True
            return process.handles(signal.SIGTERM) and self.has_all_landed()

        try:
            wait_until(is_over, pause=0.01)
        except AssertionError as failure:
            raise AssertionError(f"{failure}: {process.kill()}") from None
        return process.send(signal.SIGTERM).wait()

    def carried_on_after(self, process, message):
        return process.status == 0 and message in process.said and "pausing" not in process.said
