"""Judge a result by its case's floor, goal and limits."""

from bench.measure import Result


def faults(result: Result) -> list[str]:
    """The reasons for which this result fails the benchmark."""
    case, ours, ratio = result.case, result.ours, result.ratio
    if ours.failure:
        return ["tailrace failed"]
    tests = {
        "no peer ran": case.floor and ratio is None,
        "under the floor": case.floor and ratio and ratio < case.floor,
        "too slow": case.floor_ms and ours.seconds * 1000 > case.floor_ms,
        "too much memory": case.memory_mib and ours.peak_mib and ours.peak_mib > case.memory_mib,
        "output too large": case.size_limit and result.size_ratio and result.size_ratio > case.size_limit,
    }
    return [fault for fault, found in tests.items() if found]


def verdict(result: Result) -> str:
    case = result.case
    if found := faults(result):
        return "FAIL: " + ", ".join(found)
    fast_enough = case.goal and result.ratio and result.ratio >= case.goal
    soon_enough = case.goal_ms and result.ours.seconds * 1000 <= case.goal_ms
    return "goal met" if fast_enough or soon_enough else "ok"
