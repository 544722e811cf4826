"""What is refused before any broker is asked. tests/interop/ has the rest, with a real one."""

import os

import pytest
from support.files import write

TOPIC = "kafka://127.0.0.1:1/clicks"
MEMBER = f"{TOPIC} --group lake -o out/{{partition}}-{{id}}.jsonl"
SECRET = "hunter2-Zq7xW"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (f"{TOPIC} -o out/{{partition}}-{{id}}.log", "--group"),
        (f"{TOPIC} --group g -o out/{{id}}.log", "needs {partition} and {id}"),
        (f"{TOPIC} --group g -o out/{{partition}}.log", "needs {partition} and {id}"),
        (f"{TOPIC} --group g -o out/{{partition}}{{id}}.log", "put a dash between"),
        (f"{TOPIC} --group g -o out/{{id:05}}{{partition}}.log", "put a dash between"),
        (f"{TOPIC} --group g -o -", "remove --group"),
        (f"{TOPIC},views --group g -o out/{{partition}}-{{id}}.log", "put {topic}"),
        (f"{TOPIC},clicks -o -", "named twice"),
        (f"{TOPIC}/../x -o -", "a topic's name"),
        ("kafka://127.0.0.1:1/.. -o -", "a topic's name"),
        ("kafka://127.0.0.1:1/ -o -", "a topic's name"),
        ("kafka://127.0.0.1:1 -o -", "HOST:PORT/TOPIC"),
        (f"{MEMBER} in.log", "the only one"),
        (f"{MEMBER} --in-place", "--in-place cannot"),
        (f"{MEMBER} --if-exists overwrite", "--if-exists cannot"),
        (f"{MEMBER} --multiline-start x", "a message is one record"),
        (f"{MEMBER} --on-error reject-input", "reject-input"),
        (f"{MEMBER} --follow --stop-at-end", "choose one"),
        (f"{MEMBER} --input-format xml", "cannot be read as xml"),
        (f"{MEMBER} --input-format csv", "--columns"),
        (f"{MEMBER} --kafka-config nowhere", "nowhere"),
        (f"{MEMBER} --kafka-option no.such.thing=1", "no setting no.such.thing"),
        (f"{MEMBER} --kafka-option session.timeout.ms=soon", "session.timeout.ms"),
        (f"{MEMBER} --kafka-option enable.auto.commit=true", "only with enable.auto.commit=false"),
        (f"{MEMBER} --kafka-option topic.auto.offset.reset=earliest", "only with auto.offset.reset=error"),
        (f"{MEMBER} --kafka-option isolation.level=read_uncommitted", "read_committed"),
        (f"{MEMBER} --kafka-option partition.assignment.strategy=cooperative-sticky", "only with"),
        (f"{MEMBER} --kafka-option group.id=other", "--group"),
        ("in.log --group g -o out/{id}.log", "--group is for a kafka:// input"),
        ("in.log --stop-at-end -o -", "--stop-at-end is for a kafka:// input"),
        ("in.log -o out/{partition}.log", "{partition} are for a kafka:// input"),
        ("in.log -o - --set t={topic}", "{partition} are for a kafka:// input"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_written(tailrace, arguments, words):
    write("in.log", "a\n")
    assert tailrace.run(arguments, status=2).says(words)
    assert os.listdir() == ["in.log"]


@pytest.mark.parametrize(
    "arguments",
    [
        f"kafka://user:{SECRET}@127.0.0.1:1/clicks -o -",
        f"kafka://user:/{SECRET}@127.0.0.1:1/clicks -o -",
        f"{TOPIC}?sasl.password={SECRET} -o -",
        f"{MEMBER} --kafka-option {SECRET}",
        f"{MEMBER} --kafka-option sasl.password:{SECRET}",
        f"{MEMBER} --kafka-option sasl.pasword={SECRET}",
        f"{MEMBER} --kafka-option 'sasl.jaas.config=Module password={SECRET};'",
        f"{MEMBER} --kafka-config broken",
    ],
)
def test_a_mistake_does_not_show_a_secret(tailrace, arguments):
    write("broken", f"# The password is on a line of its own.\nsasl.password=\\\n  {SECRET}==\n")
    result = tailrace.run(arguments, status=2)
    assert SECRET not in result.stderr
    assert "broken" not in arguments or result.says("broken:3")


def test_librdkafka_is_not_loaded_for_files(tailrace):
    write("in.log", "a\n")
    loaded = tailrace.run("in.log -o out.log", env={"LD_DEBUG": "libs"}).stderr
    assert "libzstd" in loaded
    assert "rdkafka" not in loaded
