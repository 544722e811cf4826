"""What must be durable before a commit, checked against the calls themselves.

ext4 writes all earlier changes of folders out with any sync, so a power cut on it cannot show that one is missing.
"""

import re
from pathlib import PurePath

import pytest

from .rows import ROWS, every_row
from .scenarios import AFTER_COMMIT, COMMIT, MAIN, PUBLISH

STAGED = re.compile(r".*/\.tailrace/\w+/f\d+")
VISIBLE = re.compile(r".*/(out|done)/(?!\.tailrace/).+")
INPUT = re.compile(r".*/in/.+")
SYNCS = ("fsync", "fdatasync")


def folder_of(path):
    return f"{PurePath(path).parent}/"


def outside_the_stage(paths):
    return [path for path in paths if "/.tailrace/" not in path]


def unsynced_at_commits(calls, dirty=()):
    """Yields each path that is not durable when a commit is written, a file is published or grows, or an input goes."""
    dirty = set(dirty)
    uncommitted = set()
    ledger_dirty = False
    folders = set()
    for kind, *paths in map(str.split, calls):
        is_log = paths[0].endswith("/ledger-wal")
        if kind == "syncfs":
            dirty.clear()
        elif kind in SYNCS:
            dirty.discard(paths[0])
            if is_log and ledger_dirty:
                uncommitted.clear()
            ledger_dirty &= not is_log
        elif kind == "write" and is_log:
            ledger_dirty = True
            yield from dirty
        elif kind == "mkdir" and paths[0] not in folders:
            folders.add(paths[0])
            dirty.add(folder_of(paths[0]))
        elif kind in ("write", "truncate") and STAGED.fullmatch(paths[0]):
            dirty.add(paths[0])
            uncommitted.add(paths[0])
        elif kind in ("write", "truncate") and VISIBLE.fullmatch(paths[0]):
            yield from ["the ledger"] * ledger_dirty
            yield from uncommitted
            dirty.add(paths[0])
        elif kind == "unlink" and STAGED.fullmatch(paths[0]):
            yield from (path for path in outside_the_stage(dirty) if not path.endswith("/"))
        elif kind in ("rename", "link") and VISIBLE.fullmatch(paths[0]):
            yield from dirty & {paths[0]}
            dirty.add(folder_of(paths[1]))
        elif kind in ("rename", "link", "unlink") and INPUT.fullmatch(paths[0]):
            yield from ["the ledger"] * ledger_dirty
            yield from (path for path in outside_the_stage(dirty) if kind == "unlink" or "/out/" in path)
            dirty.update(folder_of(path) for path in paths if VISIBLE.fullmatch(path))
        elif kind == "create" and STAGED.fullmatch(paths[0]):
            dirty.add(folder_of(paths[0]))
        elif kind in ("rename", "link") and STAGED.fullmatch(paths[0]):
            yield from ["the ledger"] * ledger_dirty
            yield from dirty & {paths[0]}
            dirty.update(map(folder_of, paths))
    yield from outside_the_stage(dirty)


@every_row
def test_all_that_a_commit_names_is_synced_before_it(new_trial, scenario):
    assert not set(unsynced_at_commits(new_trial(scenario).calls()))


@pytest.mark.parametrize("dropped", [r"/f\d+$", r"\.tailrace/\w+/$", "service=api/$", "/out/$", "-wal$"])
def test_the_check_notices_a_missing_sync(new_trial, dropped):
    calls = [call for call in new_trial(MAIN).calls() if not (call.startswith(SYNCS) and re.search(dropped, call))]
    assert set(unsynced_at_commits(calls))


@pytest.mark.parametrize(
    ("name", "dropped"),
    [("in-place", "/all.jsonl$"), ("in-place", "-wal$"), ("move-far", "/done/$"), ("move-far", "/done/.+")],
)
def test_the_check_notices_a_missing_sync_of_a_file_that_grows_or_moves(new_trial, name, dropped):
    calls = new_trial(ROWS[name]).calls()
    assert set(unsynced_at_commits(call for call in calls if not (call.startswith(SYNCS) and re.search(dropped, call))))


def test_a_foreign_file_and_its_name_are_synced_before_a_commit_names_its_end(new_trial):
    trial = new_trial(ROWS["append-gzip"])
    calls = trial.calls()
    first_staged = next(index for index, call in enumerate(calls) if STAGED.fullmatch(call))
    foreign = str(trial.folder / "out" / trial.scenario.output)
    assert not set(unsynced_at_commits(calls[first_staged:], dirty={foreign, folder_of(foreign)}))


@pytest.mark.parametrize("at", [1, 2, 3])
def test_a_restart_syncs_what_a_killed_run_had_published(new_trial, at):
    trial = new_trial(MAIN)
    calls = new_trial(MAIN).calls()
    publishing = [index for index, call in enumerate(calls) if call.startswith("rename") and call.endswith(".zst")]
    first = trial.calls(at=publishing[at - 1] + 2)[:-1]
    assert first[-1].endswith(".zst")
    witness = f"/commit-{trial.commits() + 1}"
    second = trial.calls()
    # The restart's first commit still lists the file. The next one forgets it.
    recovered = next(index for index, call in enumerate(second) if call.endswith(witness))
    second[:recovered] = [call for call in second[:recovered] if not call.endswith("-wal")]
    assert not set(unsynced_at_commits(first + second))


def test_a_restart_syncs_a_killed_commit_before_acting_on_it(new_trial):
    whole = new_trial(MAIN).calls(calls=f"@({COMMIT}|{PUBLISH})")
    trial = new_trial(MAIN)
    trial.crash(COMMIT, next(index for index, call in enumerate(whole) if call.startswith("rename")))
    assert trial.calls(calls=f"@({COMMIT}|{PUBLISH}|{AFTER_COMMIT})")[0].startswith("fdatasync")


def test_a_failed_sync_is_neither_retried_nor_committed(new_trial, scratch):
    calls = new_trial(MAIN).calls()
    at = next(at for at, call in enumerate(calls, 1) if call.startswith("fsync") and STAGED.fullmatch(call))
    log = scratch / "log"
    assert new_trial(MAIN).run(at=at, action="eio", log=log).status == 1
    later = log.read_text().splitlines()[at:]
    assert not [call for call in later if STAGED.match(call) or re.fullmatch("write .*-wal", call)]
