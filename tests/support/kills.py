"""Kills a run that follows a growing file, each time after it has got further."""

import signal
from pathlib import Path

from support.files import append

COMMITS_PER_KILL = 2


def last_commit(root="out"):
    return max((int(path.name.split("-")[1]) for path in Path(root).glob(".tailrace/*/commit-*")), default=0)


def shares(lines, count):
    return [lines[len(lines) * share // count : len(lines) * (share + 1) // count] for share in range(count)]


def kill(run):
    run.signal(signal.SIGKILL)
    run.finish(-signal.SIGKILL)


def trickle_with_kills(tailrace, path, lines, arguments, kills):
    """Each kill comes with lines under way, after some commits. A last run lands the rest."""
    append(path, "")
    for share in shares(lines, kills):
        *committed, under_way = shares(share, COMMITS_PER_KILL + 1)
        run = tailrace.start(f"{path} {arguments} --follow --commit-interval 30ms")
        for some in committed:
            before = last_commit()
            append(path, "".join(some))
            run.wait_until(lambda before=before: last_commit() > before)
        append(path, "".join(under_way))
        kill(run)
    return tailrace.run(f"{path} {arguments}")
