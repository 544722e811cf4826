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
        "busy while idle": case.idle_limit and ours.idle_share and ours.idle_share > case.idle_limit,
        "nothing to compare memory with": case.growth_limit and result.growth is None,
        "memory grows": case.growth_limit and result.growth and result.growth > case.growth_limit,
    }
    return [fault for fault, found in tests.items() if found]


def verdict(result: Result) -> str:
    case = result.case
    if found := faults(result):
        return "FAIL: " + ", ".join(found)
    fast_enough = case.goal and result.ratio and result.ratio >= case.goal
    soon_enough = case.goal_ms and result.ours.seconds * 1000 <= case.goal_ms
    restless = case.idle_goal and result.ours.idle_share and result.ours.idle_share > case.idle_goal
    return "goal met" if (fast_enough or soon_enough) and not restless else "ok"
