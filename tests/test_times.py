"""Fields that are read as times."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from support.files import contents, parse_jsonl, published, rejects, write
from support.records import jsonl


@pytest.fixture
def times(tailrace):
    """Reads the values as times, and returns them in the format."""

    def run(values, arguments="", spelling="%F %T", **options):
        data = jsonl({"ts": value} for value in values)
        result = tailrace.convert(data, "jsonl", "jsonl", f"--set 'ts={{.ts:{spelling}}}' {arguments}", **options)
        return [record["ts"] for record in parse_jsonl(result.stdout)]

    return run


def test_common_spellings_need_no_option(times):
    values = [
        "2027-01-02T03:04:05.123Z",
        "2027-01-02 04:04:05 +0100",
        "2027-01-01T22:04:05-05:00",
        "2027/01/02 03:04:05",
        "20270102T030405Z",
        "20270102030405",
        "02/Jan/2027:03:04:05 +0000",
        "Sat, 02 Jan 2027 03:04:05 GMT",
        "Sat Jan 2 03:04:05 2027",
        "1798859045",
        1798859045.5,
        *(1798859045 * 1000**power for power in range(4)),
    ]
    assert times(values, env={"TZ": "Asia/Tokyo"}) == ["2027-01-02 03:04:05"] * len(values)


def test_a_time_without_an_offset_is_in_the_zone(times):
    values = ["2027-07-01 12:00:00", "2027-07-01T12:00:00Z"]
    assert times(values, "--time-zone Europe/Berlin", "%H %z") == ["12 +0200", "14 +0200"]


@pytest.mark.parametrize("spelling", ["%F", "%Y/%m/%d/%H", "%F %H:%M", "%G-W%V %T %Z"])
@pytest.mark.parametrize("zone", ["America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe"])
def test_times_in_a_zone_agree_with_python(times, zone, spelling):
    rng = random.Random(zone)
    values = [start + rng.randrange(7200) for start in rng.sample(range(2 * 10**9), 300) for _ in range(8)]
    expected = [datetime.fromtimestamp(value, ZoneInfo(zone)).strftime(spelling) for value in values]
    assert times([f"{value}.0" for value in values], f"--time-zone {zone}", spelling) == expected


def test_days_have_23_and_25_hours_when_the_clocks_change(tailrace):
    spring, autumn = 1743289200, 1761429600
    write("in.jsonl", jsonl({"ts": start + hour * 3600} for start in (spring, autumn) for hour in range(26)))
    tailrace.run("in.jsonl -o out/{.ts:%F}.jsonl --time-zone Europe/Berlin")
    hours = {name[:10]: text.count("\n") for name, text in contents().items()}
    assert hours == {"2025-03-30": 23, "2025-03-31": 3, "2025-10-26": 25, "2025-10-27": 1}


def test_an_ambiguous_time_waits_for_a_format(tailrace, times):
    assert tailrace.convert('{"ts":"01/02/2027"}\n', "jsonl", "csv", "--set d={.ts:%F}", status=3).says("--time-format")
    assert times(["01/02/2027 03:04:05.678"], "--time-format '%d/%m/%Y %H:%M:%S.%f'") == ["2027-02-01 03:04:05"]


def test_a_bad_time_is_rejected_and_an_absent_one_is_null(tailrace):
    bad = ["soon", "2027-02-30", "2027-01-02T25:00:00Z", True, [1]]
    write("in.jsonl", jsonl([*({"ts": value} for value in [*bad, None, ""]), {}]))
    assert tailrace.run("in.jsonl -o out/day={.ts:%F}/{id}.jsonl", status=3).counts[:2] == (3, len(bad))
    assert published() == ["day=__HIVE_DEFAULT_PARTITION__/0.jsonl"]
    assert all('"ts"' in reject["reason"] for reject in rejects())
