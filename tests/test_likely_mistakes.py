"""The mistakes that a new user is likeliest to make. Each gives one message, with its cause and its remedy."""

import os
import shutil
from pathlib import Path

import pytest
from support.files import write

# The command line, the exit status, the cause and the remedy.
MISTAKES = {
    "no command": ("a.csv -o a.jsonl", 2, '"a.csv" is not a command', "tailrace run"),
    "a misspelt command": ("stauts out", 2, '"stauts" is not a command', "status"),
    "a misspelt option": ("run a.csv -o a.jsonl --feilds n", 2, "unknown option --feilds", "--fields"),
    "one dash for two": ("run a.csv -output a.jsonl", 2, "-output", "write --output"),
    "no -o": ("run a.csv a.jsonl", 2, "there is no output", "with -o"),
    "no -c": ("run pipeline.yaml", 2, "pipeline.yaml is taken for an input", "with -c"),
    "a misspelt key": ("run -c pipeline.yaml", 2, "pipeline.yaml:2: unknown option ouptut", "nearest is output"),
    "a missing folder": ("run logs/ -o out/{id}.log", 2, "logs/: No such file", "check the path"),
    "an input without permission": ("run secret.log -o all.log", 1, "secret.log: Permission denied", "owner"),
    "an output without permission": ("run a.csv -o locked/{id}.csv", 1, "Permission denied", "owner"),
    "a move without permission": ("check a.csv -o out/{id}.csv --move-to locked/x", 1, "Permission denied", "owner"),
    "a folder for the output": ("run a.csv -o out/", 2, "it is a folder", "add a file name"),
    "an output that exists": ("run a.csv -o taken.csv", 1, "taken.csv already exists", "--if-exists"),
    "rolling without {id}": ("run a.csv -o b.csv --roll-size 1M", 2, "they would have one name", "put {id}"),
    "following into one name": ("run a.log --follow -o b.log", 2, "would never appear", "--in-place"),
    "a field without its dot": ("run a.csv -o out/{day}/{id}.csv", 2, "unknown placeholder {day}", "{.day}"),
    "a time without a placeholder": ("run a.log -o out/%Y/{id}.log -q", 0, "%Y is written as it is", "{localtime:"),
    "another time syntax": ("run a.csv -o out/{.n:YYYY}/{id}.csv", 2, "needs a time format", "%Y-%m-%d"),
    "a time without a unit": ("run a.csv -o out/{id}.csv --roll-time 5", 2, "needs a time with a unit", "5m"),
    "an unknown format": ("run a.csv -o b --format jsnol", 2, 'not "jsnol"', "jsonl"),
    "a format that is not written": ("run a.csv -o a.xlsx", 2, "cannot write .xlsx", ".csv"),
    "fields of plain lines": ("run a.log -o b.csv --fields level", 2, "it is read as lines", "--input-format"),
    "an array as JSON Lines": ("run array.jsonl -o b.csv", 1, "spread over several lines", "--input-format json"),
    "JSON as CSV": ("run json.csv -o b.jsonl -q", 0, "begins like JSON", "--input-format jsonl"),
    "another encoding": ("run wide.csv -o b.jsonl", 1, "this is UTF-16", "--input-encoding"),
    "a misspelt field": ("run a.csv -o b.jsonl --fields nmae", 1, 'such as "nmae"', 'the nearest is "name"'),
    "asking the input's folder": ("status .", 2, "holds no pipeline's state", "name the folder"),
    "--json for a run": ("run a.csv -o - --json", 2, "--json is for check", "--format jsonl"),
}
UNPRIVILEGED = "setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all"


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_likely_mistake_gives_one_message_with_its_cause_and_remedy(tailrace, mistake):
    line, status, cause, remedy = MISTAKES[mistake]
    write("a.csv", "name\n1\n")
    write("a.log", "a\n")
    write("array.jsonl", '[\n{"a":1}\n]\n')
    write("json.csv", '{"a":1}\n{"a":2}\n')
    write("wide.csv", "name\n1\n".encode("utf-16"))
    write("taken.csv", "")
    write("pipeline.yaml", "input: a.csv\nouptut: b.csv\n")
    write("secret.log", "a\n").chmod(0)
    Path("locked").mkdir(0o555)
    under = UNPRIVILEGED if "permission" in mistake and os.geteuid() == 0 else ""
    if under and (not shutil.which("setpriv") or os.system(f"{under} true") != 0):
        pytest.skip("root can read anything, and setpriv cannot take that away here")

    [message] = tailrace.run(line, command="", status=status, under=under).stderr.splitlines()
    assert (cause in message, remedy in message) == (True, True), message
