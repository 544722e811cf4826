"""One member, and what it makes of a real broker's messages."""

import re
import shlex
import shutil
import signal
from pathlib import Path

import confluent_kafka
import pyarrow.parquet
import pytest
from kafka_sites import BRISK, state_of, with_faults
from support.command import PATIENCE
from support.files import contents, landed, original, parse, parse_jsonl, published, read, rejects, write
from support.kafka_broker import PASSWORD, USER
from support.s3_server import free_ports

OUT = "-o out/{partition}-{id}.jsonl"


def numbers(count, start=0):
    return [{"n": n} for n in range(start, start + count)]


def test_each_partition_has_its_own_files_and_a_second_run_lands_only_what_is_new(tailrace, topic):
    t = topic(2)
    t.send(numbers(5), 0)
    t.send(numbers(2), 1)
    assert tailrace.run(f"{t.once} {OUT} --roll-count 3").counts == (7, 0, 3)
    t.send(numbers(1, 5), 0)
    assert tailrace.run(f"{t.once} {OUT}").counts == (1, 0, 1)
    assert tailrace.run(f"{t.once} {OUT}").counts == (0, 0, 0)
    assert {name: parse_jsonl(text) for name, text in contents().items()} == {
        "0-0.jsonl": numbers(3),
        "0-1.jsonl": numbers(2, 3),
        "0-2.jsonl": numbers(1, 5),
        "1-0.jsonl": numbers(2),
    }


def test_all_that_a_message_has_can_be_a_field(tailrace, topic):
    t = topic(2)
    headers = [("trace", "a"), ("hop", "1"), ("bits", b"\xff"), ("hop", "2"), ("none", None)]
    t.send([{"n": 1}], 1, key="kéy", timestamp=1798761600123, headers=headers)
    t.send([{"n": 2, "@key": "its own"}], 1, timestamp=1798848000000)
    fields = "--fields n,@topic,@partition,@offset,@time,@key,@headers,@headers.trace --set o={offset}"
    tailrace.run(f"{t.once} -o out/{{topic}}/{{.@time:%F}}/{{partition:02}}-{{id}}.jsonl {fields}")
    place = {"@topic": t.name, "@partition": 1}
    assert {name: parse_jsonl(text) for name, text in contents().items()} == {
        f"{t.name}/2027-01-01/01-0.jsonl": [
            {"n": 1, **place, "@offset": 0, "o": 0, "@time": "2027-01-01T00:00:00.123Z", "@key": "kéy"}
            | {"@headers": {"trace": "a", "hop": ["1", "2"], "bits": {"base64": "/w=="}, "none": None}}
            | {"@headers.trace": "a"}
        ],
        f"{t.name}/2027-01-02/01-1.jsonl": [
            {"n": 2, **place, "@offset": 1, "o": 1, "@time": "2027-01-02T00:00:00.000Z", "@key": "its own"}
            | {"@headers": {}}
        ],
    }


def test_a_binary_key_needs_base64(tailrace, topic):
    t = topic()
    t.send([{"n": 1}], key=b"\x00\xff")
    assert "@key_base64" in tailrace.run(f"{t.url} --stop-at-end -o - --fields @key", status=3).stderr
    assert tailrace.run(f"{t.url} --stop-at-end -o - --fields @key_base64").stdout == b"AP8=\n"
    assert t.committed() == [None]


@pytest.mark.parametrize(
    ("rule", "kept", "status"),
    [("", [{"k": "gone", "dead": True}], 0), ("--tombstones skip", [], 0), ("--tombstones reject", [], 3)],
    ids=["keep", "skip", "reject"],
)
def test_tombstones(tailrace, topic, rule, kept, status):
    t = topic()
    t.send([{"n": 1}], key="gone")
    t.send([None], key="gone")
    tailrace.run(f"{t.once} {OUT} --set k={{.@key}} --set dead={{.@tombstone}} {rule}", status=status)
    assert parse_jsonl(landed()) == [{"n": 1, "k": "gone", "dead": False}, *kept]
    assert [reject["offset"] for reject in rejects()] == ([1] if status else [])
    assert t.committed() == [2]


def test_a_bad_message_is_rejected_alone_with_its_offset(tailrace, topic):
    bad = [b'{"n":', b"", b'{"n":1}\n{"n":2}', b"\x00\x00\x00\x00\x07\xff", b'"' + b"x" * (3 << 20) + b'"']
    t = topic()
    t.send([value for n, each in enumerate(bad) for value in (each, f'{{\n  "n": {n}\n}}')])
    assert tailrace.run(f"{t.once} {OUT} --max-record 1M", status=3).counts == (5, 5, 1)
    assert parse_jsonl(landed()) == numbers(5)
    assert [(r["source"], r["offset"], original(r)) for r in rejects()] == [
        (f"{t.url}/0", 2 * n, each) for n, each in enumerate(bad)
    ]
    assert t.committed() == [10]


def test_a_message_of_two_rows_and_one_of_half_a_row_do_not_make_up_for_each_other(tailrace, topic):
    bad = [b"1,2\r3,4", b'5,"x', b'y",6,7']
    t = topic()
    t.send([b"a,b", *bad, b"c,d"])
    tailrace.run(f"{t.once} {OUT} --input-format csv --columns a,b --set at={{offset}}", status=3)
    assert [(r["a"], r["at"]) for r in parse_jsonl(landed())] == [("a", 0), ("c", 4)]
    assert [(r["offset"], original(r)) for r in rejects()] == list(enumerate(bad, 1))


def test_a_file_that_is_named_by_its_first_record_holds_one_partition(tailrace, topic):
    t = topic(2)
    for partition in range(2):
        t.send([{"side": side, "of": partition} for side in "ab"], partition)
    tailrace.run(f"{t.once} -o out/{{partition}}-{{id}}-{{.side}}.jsonl --name-from first")
    assert {name: [r["of"] for r in parse_jsonl(text)] for name, text in contents().items()} == {
        "0-0-a.jsonl": [0, 0],
        "1-0-a.jsonl": [1, 1],
    }


def test_on_error_fail_commits_nothing_past_the_bad_message(tailrace, topic):
    t = topic()
    t.send([{"n": 0}, "oops", {"n": 1}])
    assert tailrace.run(f"{t.once} {OUT} --on-error fail --roll-count 1", status=1).says(f"{t.url}/0:1:")
    tailrace.run(f"{t.once} {OUT}", status=3)
    assert parse_jsonl(landed()) == numbers(2)
    assert len(rejects()) == 1


@pytest.mark.parametrize(
    ("options", "values", "expected"),
    [
        ("-o -", [b"a\n", b"", b"\xff"], b"a\n\n\xff\n"),
        ("-o - --format jsonl --input-format lines", [b"a\nb"], b'{"message":"a\\nb"}\n'),
        ("-o - --format raw", [b"a\n", b"\x00"], b"a\n\x00"),
        ("-o - --format jsonl --input-format csv --columns a,b", [b'1,"x\ny"'], b'{"a":"1","b":"x\\ny"}\n'),
        ("-o - --format jsonl --input-format logfmt", [b"a=b"], b'{"a":"b"}\n'),
        ("-o - --format jsonl --pattern '(?<a>.)=.*'", [b"x=y"], b'{"a":"x"}\n'),
    ],
    ids=["lines", "text", "raw", "csv", "logfmt", "pattern"],
)
def test_input_formats(tailrace, topic, options, values, expected):
    t = topic()
    t.send(values)
    assert tailrace.run(f"{t.url} --stop-at-end {options}").stdout == expected


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_batches(tailrace, topic, codec):
    t = topic()
    t.producer = t.new_producer({"compression.type": codec})
    t.send(numbers(1000))
    assert parse_jsonl(tailrace.run(f"{t.url} --stop-at-end -o - --format jsonl").stdout) == numbers(1000)


STREAMS = "--schema n:int32,text:text --format streams-"


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        *((extension, "") for extension in ["jsonl.zst", "json.gz", "csv", "tsv.xz", "xml", "log", "parquet"]),
        *(("out", f"--format {name}") for name in ["excel-csv", "dataflow-xml", "raw --fields text"]),
        *(("out", STREAMS + name) for name in ["csv", "txt", "bin"]),
        ("out", "--format streams-line --fields text"),
    ],
)
def test_each_output_format_has_the_bytes_that_a_file_would_give(tailrace, topic, extension, options):
    t = topic()
    lines = [f'{{"n":{n},"text":"é, \\"{n}\\""}}' for n in range(250)]
    t.send(lines)
    write("in.jsonl", "".join(line + "\n" for line in lines))
    tailrace.run(f"in.jsonl -o file/0-{{id}}.{extension} --roll-count 100 {options}")
    tailrace.run(f"{t.once} -o out/{{partition}}-{{id}}.{extension} --roll-count 100 {options}")
    assert published() == published("file") == [f"0-{n}.{extension}" for n in range(3)]
    for name in published():
        assert read(f"out/{name}") == read(f"file/{name}")


def test_a_late_key_opens_a_wider_table(tailrace, topic):
    t = topic()
    t.send([*numbers(5000), "oops", {"n": 5000, "late": "x"}])
    tailrace.run(f"{t.once} -o out/{{partition}}-{{id}}.csv", status=3)
    narrow, wide = (parse("csv", text) for text in contents().values())
    assert (len(narrow), wide, len(rejects())) == (5000, [{"n": "5000", "late": "x"}], 1)


def test_parquet_that_widens_goes_on_after_a_kill(tailrace, topic):
    t = topic()
    records = [{"n": n, "side": "ab"[n % 3 == 0], "v": n if n < 6000 else f"text {n}"} for n in range(9000)]
    t.send([*records[:7000], "oops", *records[7000:]])
    options = "-o out/{.side}/{partition}-{id}.parquet --roll-count 1500 --kafka-option group.instance.id=one"
    member = tailrace.start(f"{t.member} {options} --commit-interval 10ms")
    member.wait_until(lambda: (t.committed()[0] or 0) > 6000)
    member.signal(signal.SIGKILL)
    member.finish(-signal.SIGKILL)
    assert t.committed()[0] < 9001
    tailrace.run(f"{t.once} {options}")
    rows = [row for name in published() for row in pyarrow.parquet.ParquetFile(f"out/{name}").read().to_pylist()]
    assert sorted((row["n"], str(row["v"]).strip('"')) for row in rows) == [
        (each["n"], str(each["v"])) for each in records
    ]
    assert [reject["offset"] for reject in rejects()] == [7000]


def test_only_committed_transactions_land_and_kafkas_tools_show_the_lag(tailrace, topic):
    t = topic()
    producer = t.new_producer({"transactional.id": t.name})
    producer.init_transactions(PATIENCE)

    def begin(value):
        producer.begin_transaction()
        producer.produce(t.name, value)
        producer.flush(PATIENCE)

    begin("first")
    producer.commit_transaction(PATIENCE)
    begin("aborted")
    producer.abort_transaction(PATIENCE)
    begin("open")
    tailrace.run(f"{t.once} -o out/{{partition}}-{{id}}.log")
    assert landed() == "first\n"
    assert re.search(rf"{t.name} +0 +4 +5 +1 ", t.group_tool("--describe", "--group", t.name))

    member = tailrace.start(f"{t.member} -o out/{{partition}}-{{id}}.log --roll-time 100ms")
    producer.commit_transaction(PATIENCE)
    member.wait_until(lambda: t.committed() == [6] and landed() == "first\nopen\n")


def test_an_offset_waits_for_its_file_and_signals_end_files(tailrace, topic):
    t = topic()
    t.send([*numbers(3), "oops"])
    member = tailrace.start(f"{t.member} {OUT} --roll-count 2 --commit-interval 10ms")
    member.wait_until(lambda: published() and "rejects" in member.stderr)
    assert (published(), t.committed(), rejects()) == (["0-0.jsonl"], [2], [])
    member.signal(signal.SIGHUP)
    member.wait_until(lambda: t.committed() == [4])
    t.send(numbers(3, 3))
    member.wait_until(lambda: t.committed() == [6])
    member.signal(signal.SIGTERM)
    assert member.finish().counts == (6, 1, 4)
    assert parse_jsonl(landed()) == numbers(6)
    assert [path.name[:6] for path in Path("out/.tailrace").iterdir()] == ["group-"]


def test_a_run_to_the_end_that_is_interrupted_publishes_and_fails(tailrace, topic):
    t = topic()
    t.send(numbers(1000))
    member = tailrace.start(f"{t.once} {OUT} --rate 5 --roll-count 2")
    member.wait_until(published)
    member.signal(signal.SIGTERM)
    result = member.finish(1)
    assert result.says("interrupted before the topic's end")
    assert parse_jsonl(landed()) == numbers(result.written)
    tailrace.run(f"{t.once} {OUT}")
    assert parse_jsonl(landed()) == numbers(1000)


def test_a_run_to_the_end_gives_up_on_a_cluster_that_has_gone(tailrace, topic, kafka):
    t = topic()
    tailrace.run(f"{t.once} {OUT}")
    t.send(numbers(6))
    arguments = f"{t.once} {OUT} {BRISK} --kafka-option socket.timeout.ms=1200"
    member = tailrace.start(arguments, env=with_faults(calls="rename *.manifest", at=1, action="stop"))
    member.wait_until(lambda: state_of(member) == "T")
    kafka.stop()
    try:
        member.signal(signal.SIGCONT)
        assert member.finish(1).says("has given nothing for 6 seconds")
    finally:
        kafka.start()
    tailrace.run(f"{t.once} {OUT}")
    assert parse_jsonl(landed()) == numbers(6)


def test_start_end_skips_only_what_was_there_at_first(tailrace, topic):
    t = topic()
    t.send(numbers(2))
    assert tailrace.run(f"{t.once} {OUT} --start end").written == 0
    t.grow(2)
    t.send(numbers(1, 2), 0)
    t.send(numbers(1, 3), 1)
    tailrace.run(f"{t.once} {OUT} --start end")
    assert parse_jsonl(landed()) == numbers(2, 2)


def test_several_topics(tailrace, topic):
    first, second = topic(), topic()
    first.send(["a"])
    second.send(["b"])
    tailrace.run(f"{first.url},{second.name} --group {first.name} --stop-at-end -o out/{{topic}}/{{partition}}-{{id}}")
    assert contents() == {f"{first.name}/0-0": "a\n", f"{second.name}/0-0": "b\n"}


def follow_remedy(t, result):
    t.group_tool(*shlex.split(re.search(r"kafka-consumer-groups.sh (.*--execute)", result.stderr)[1]))


def test_being_overtaken_by_retention_fails_until_the_loss_is_accepted(tailrace, topic):
    t = topic()
    t.send(numbers(2))
    tailrace.run(f"{t.once} {OUT}")
    t.send(numbers(4, 2))
    t.delete_before(5)
    for arguments in (t.member, t.once):
        failure = tailrace.run(f"{arguments} {OUT}", status=1)
        assert failure.says(f"{t.url}/0", "records are lost", "offsets 2 to 4")
    follow_remedy(t, failure)
    assert tailrace.run(f"{t.once} {OUT}").says("up to offset 2", "from 5")
    assert contents() == {"0-0.jsonl": '{"n": 0}\n{"n": 1}\n', "0-1.jsonl": '{"n": 5}\n'}


def test_offsets_that_have_gone_are_damage_and_not_a_fresh_start(tailrace, topic):
    t = topic()
    t.send(numbers(2))
    tailrace.run(f"{t.once} {OUT}")
    t.delete_group()
    t.send(numbers(1, 2))
    failure = tailrace.run(f"{t.once} {OUT}", status=1)
    assert failure.says("damaged", "--to-offset 2")
    follow_remedy(t, failure)
    tailrace.run(f"{t.once} {OUT}")
    assert parse_jsonl(landed()) == numbers(3)


def test_a_group_does_not_go_on_in_another_output_unasked(tailrace, topic):
    t = topic()
    t.send(numbers(2))
    tailrace.run(f"{t.once} {OUT}")
    shutil.rmtree("out")
    t.send(numbers(1, 2))
    failure = tailrace.run(f"{t.once} {OUT}", status=1)
    assert failure.says("lacks its last commit")
    follow_remedy(t, failure)
    tailrace.run(f"{t.once} {OUT}")
    assert parse_jsonl(landed()) == numbers(1, 2)


def test_a_damaged_manifest_is_reported(tailrace, topic):
    t = topic()
    tailrace.run(f"{t.once} {OUT}")
    (manifest,) = Path("out").rglob("*.manifest")
    manifest.write_bytes(manifest.read_bytes()[:-1] + b"\x07")
    assert tailrace.run(f"{t.once} {OUT}", status=1).says(str(manifest), "damaged")


def test_a_taken_name_is_not_replaced_and_its_records_wait(tailrace, topic):
    t = topic()
    t.send(numbers(1))
    theirs = write("out/0-0.jsonl", "theirs")
    assert tailrace.run(f"{t.once} {OUT}", status=1).says("out/0-0.jsonl already exists")
    assert theirs.read_text() == "theirs"
    theirs.unlink()
    tailrace.run(f"{t.once} {OUT}")
    assert parse_jsonl(landed()) == numbers(1)


def test_a_missing_topic_is_named(tailrace, kafka):
    assert tailrace.run(f"kafka://{kafka.address}/nothing -o -", status=1).says("no topic nothing")


def test_a_broker_that_is_down_is_named_and_a_signal_ends_the_wait(tailrace):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    member = tailrace.start(f"kafka://{address}/clicks --group g {OUT}")
    member.wait_until(lambda: "refused" in member.stderr)
    member.signal(signal.SIGTERM)
    assert member.finish().says(address, "trying again")


def secure(t, mechanism="PLAIN", password=PASSWORD, trusts=True):
    settings = f"security.protocol=sasl_ssl\nsasl.mechanism={mechanism}\nsasl.username={USER}\n"
    settings += f"sasl.password = {password}\n" + trusts * f"ssl.ca.location={t.broker.certificate}\n"
    write("client.properties", settings)
    return f"kafka://{t.broker.secure_address}/{t.name} --group {t.name} --stop-at-end --kafka-config client.properties"


def with_the_newest_librdkafka():
    """That of the Python client."""
    (library,) = Path(confluent_kafka.__file__).parents[1].glob("confluent_kafka.libs/librdkafka*")
    Path("librdkafka.so.1").symlink_to(library)
    return {"LD_LIBRARY_PATH": f"{Path.cwd()}:{library.parent}"}


def test_scram_with_the_systems_librdkafka_works_or_names_the_version_that_does(tailrace, topic):
    result = tailrace.run(f"{secure(topic(), 'SCRAM-SHA-512')} {OUT}", status=None)
    assert result.status == 0 or result.says("librdkafka 2.6.1 or later")


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_tls_and_sasl_pass_through_and_the_password_shows_nowhere(tailrace, topic, mechanism):
    t = topic()
    t.send(numbers(3))
    env = with_the_newest_librdkafka() if mechanism != "PLAIN" else None
    result = tailrace.run(f"{secure(t, mechanism)} {OUT} --kafka-option debug=all --kafka-option log_level=7", env=env)
    assert parse_jsonl(landed()) == numbers(3)
    assert result.says("librdkafka", "SASL")
    assert PASSWORD not in result.stderr
    assert not any(PASSWORD.encode() in path.read_bytes() for path in Path("out").rglob("*") if path.is_file())


def test_a_wrong_password_fails_without_showing(tailrace, topic):
    result = tailrace.run(f"{secure(topic(), password='wrong-Zq7xW')} {OUT}", status=1)
    assert result.says("Authentication failed", "sasl.*")
    assert "wrong-Zq7xW" not in result.stderr


def test_the_brokers_certificate_is_verified(tailrace, topic):
    assert tailrace.run(f"{secure(topic(), trusts=False)} {OUT}", status=1).says("certificate verify failed")
