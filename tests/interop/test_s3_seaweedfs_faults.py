"""Output to a real S3 server through a proxy that drops, delays and falsifies."""

import random
import signal
from pathlib import Path

import pytest
from s3_proxy import ALWAYS, SLOW_DOWN, Hold, answer, drop_reply, drop_request, falsify, flip_a_bit
from support.files import append, landed, read, write
from support.loopback import Reply, s3_error
from support.records import numbered

MIB = 1 << 20
LARGE = random.Random(1).randbytes(33 * MIB)  # Three parts.
SMALL = LARGE[:1000]
LATE_ERROR = Reply(200, b'<?xml version="1.0"?>\n   \n  <Error><Code>InternalError</Code></Error>')
CUT_SHORT = Reply(200, b"<CompleteMultipartUploadResult><ETag>")


def copy_command(bucket, data):
    write("in.bin", data)
    return f"in.bin --input-format raw -o {bucket.url}{{source}} --write-empty"


def assert_one_whole_object(bucket, data):
    assert bucket.names() == ["in.bin"]
    assert bucket.read("in.bin") == data
    assert bucket.uploads() == []
    assert staged_bytes() == 0
    assert not list(Path("state-home").rglob("upload-*"))


def staged_bytes():
    return sum(path.stat().st_size for path in Path("state-home").rglob("f[0-9]*"))


def part_number(request):
    return int(request.query["partNumber"])


def kill_before_completing(tailrace, proxy, command, first=drop_request):
    hold = Hold(drop_request)
    proxy.on("complete", lambda *exchange: first(*exchange) or hold(*exchange))
    process = tailrace.start(command, env=proxy.env)
    process.wait_until(hold.reached.is_set)
    process.signal(signal.SIGKILL)
    process.finish(None)
    hold.released.set()
    proxy.mend()


FAULTS = {
    "put: reply dropped": ("put", drop_reply),
    "put: request dropped": ("put", drop_request),
    "put: stored, but 500": ("put", falsify(s3_error(500, "InternalError"))),
    "put: stored, but 412": ("put", falsify(s3_error(412, "PreconditionFailed"))),
    "put: not stored, but 200": ("put", answer(Reply())),
    "put: 409": ("put", answer(s3_error(409, "ConditionalRequestConflict"))),
    "create: reply dropped": ("create", drop_reply),
    "part: reply dropped": ("part", drop_reply),
    "part: 503": ("part", answer(SLOW_DOWN)),
    "part: a bit flipped": ("part", flip_a_bit),
    "complete: reply dropped": ("complete", drop_reply),
    "complete: request dropped": ("complete", drop_request),
    "complete: 200 and then an error": ("complete", answer(LATE_ERROR)),
    "complete: 200 and then nothing": ("complete", answer(CUT_SHORT)),
    "complete: done, but NoSuchUpload": ("complete", falsify(s3_error(404, "NoSuchUpload"))),
    "complete: 409": ("complete", answer(s3_error(409, "ConditionalRequestConflict"))),
}


@pytest.mark.parametrize(("kind", "fault"), FAULTS.values(), ids=FAULTS)
def test_an_unclear_or_false_reply_gives_one_whole_object(tailrace, bucket, proxy, kind, fault):
    data = b"" if kind == "put" else LARGE[: 17 * MIB]
    proxy.on(kind, fault)
    assert tailrace.run(copy_command(bucket, data), env=proxy.env).counts[2] == 1
    assert_one_whole_object(bucket, data)


@pytest.mark.parametrize("fault", [drop_reply, flip_a_bit])
def test_a_small_object_that_may_overwrite_is_one_request(tailrace, bucket, proxy, fault):
    proxy.on("put", fault)
    tailrace.run(f"{copy_command(bucket, SMALL)} --if-exists overwrite", env=proxy.env)
    assert proxy.counts["create"] == 0
    assert_one_whole_object(bucket, SMALL)


def test_a_reply_that_never_comes_is_given_up_on(tailrace, bucket, proxy):
    proxy.on("part", Hold(drop_request))
    tailrace.run(copy_command(bucket, SMALL), env={**proxy.env, "TAILRACE_S3_STALL_SECONDS": "1"})
    assert_one_whole_object(bucket, SMALL)


@pytest.mark.parametrize(("kind", "data"), [("put", b""), ("complete", LARGE)], ids=["put", "complete"])
def test_an_object_that_appears_at_the_last_moment_is_not_replaced(tailrace, bucket, proxy, kind, data):
    def overtake(request, forward):
        bucket.write("in.bin", b"theirs")
        return forward(request)

    proxy.on(kind, overtake)
    result = tailrace.run(f"{copy_command(bucket, data)} --if-exists fail", env=proxy.env, status=1)
    assert result.says("in.bin already exists")
    assert bucket.read("in.bin") == b"theirs"
    assert bucket.uploads() == []

    bucket.remove("in.bin")
    tailrace.run(f"in.bin --input-format raw -o {bucket.url}{{source}} --write-empty --if-exists fail", env=proxy.env)
    assert_one_whole_object(bucket, data)


def test_an_upload_goes_on_after_a_kill(tailrace, bucket, proxy):
    command = copy_command(bucket, LARGE)
    kill_before_completing(tailrace, proxy, command)
    tailrace.run(command, env=proxy.env)
    assert proxy.counts["part"] == 3
    assert_one_whole_object(bucket, LARGE)


def test_an_upload_that_expired_meanwhile_restarts_from_the_stage(tailrace, bucket, proxy):
    command = copy_command(bucket, LARGE)
    kill_before_completing(tailrace, proxy, command)
    for upload in bucket.uploads():
        bucket.abort_upload(*upload)
    tailrace.run(command, env=proxy.env)
    assert_one_whole_object(bucket, LARGE)


@pytest.mark.parametrize("kind", ["part", "complete"])
def test_an_upload_that_is_aborted_under_way_begins_again(tailrace, bucket, proxy, kind):
    def abort(request, forward):
        bucket.abort_upload("in.bin", request.query["uploadId"])
        return forward(request)

    proxy.on(kind, abort)
    tailrace.run(copy_command(bucket, SMALL), env=proxy.env)
    assert_one_whole_object(bucket, SMALL)


@pytest.mark.parametrize("is_killed", [False, True], ids=["lost reply", "kill"])
def test_an_object_that_is_taken_before_it_is_confirmed_does_not_come_back(tailrace, bucket, proxy, is_killed):
    def complete_and_take(request, forward):
        forward(request)
        assert bucket.read("in.bin") == SMALL
        bucket.remove("in.bin")

    command = copy_command(bucket, SMALL)
    if is_killed:
        kill_before_completing(tailrace, proxy, command, first=complete_and_take)
    else:
        proxy.on("complete", complete_and_take)
    result = tailrace.run(command, env=proxy.env)
    assert (bucket.names(), bucket.uploads(), staged_bytes()) == ([], [], 0)
    (kept,) = Path("state-home").rglob("taken-*")
    assert kept.read_bytes() == SMALL
    assert result.says("in.bin was uploaded and is gone already", kept.name)


def test_what_was_published_beside_a_failure_does_not_come_back(tailrace, bucket, proxy):
    write("in.log", numbered(0, 4))
    command = f"in.log -o {bucket.url}{{id}}.log --roll-count 1 --commit-interval 1h"
    others = ["1.log", "2.log", "3.log"]
    hold = Hold(answer(s3_error(403, "AccessDenied")))
    proxy.on("*", hold, ALWAYS, when=lambda request: request.path.endswith("/0.log") and request.method != "HEAD")
    process = tailrace.start(command, env=proxy.env)
    process.wait_until(lambda: bucket.names() == others)
    hold.released.set()
    process.finish(1)
    proxy.mend()
    for name in others:
        bucket.remove(name)
    tailrace.run(command, env=proxy.env)
    assert bucket.names() == ["0.log"]


def test_a_policy_that_forbids_aborting_is_told_of_once_and_leaves_few_uploads(tailrace, bucket, proxy):
    write("in.log", numbered(0, 30))
    proxy.on("abort", answer(s3_error(403, "AccessDenied")), ALWAYS)
    result = tailrace.run(f"in.log -o {bucket.url}{{id}}.log --roll-count 1", env=proxy.env)
    assert landed(bucket.download()) == numbered(0, 30)
    assert sum("cannot abort" in line for line in result.notices) == 1
    assert len(bucket.uploads()) <= 8


def test_only_our_own_abandoned_uploads_are_aborted(tailrace, bucket, proxy):
    write("in.bin", LARGE)
    command = f"in.bin --input-format raw -o {bucket.url}all.bin"
    theirs = [(name, bucket.begin_upload(name)) for name in ("all.bin", "all.bin.other")]
    kill_before_completing(tailrace, proxy, command)
    assert len(bucket.uploads()) == 4

    # Other settings make the conversion start over.
    tailrace.run(f"{command} --compress zstd", env=proxy.env)
    assert sorted(bucket.uploads()) == sorted(theirs)
    assert read(write("all.zst", bucket.read("all.bin"))) == LARGE


def test_parts_have_the_least_size_however_well_the_data_compresses(tailrace, bucket, proxy):
    sizes = {}

    def weigh(request, forward):
        sizes[part_number(request)] = len(request.body)
        return forward(request)

    data = b"".join(LARGE[start : start + 4096] + bytes(36864) for start in range(0, 17 * MIB, 4096))
    write("in.bin", data)
    proxy.on("part", weigh, ALWAYS)
    tailrace.run(f"in.bin --input-format raw -o {bucket.url}all.zst --commit-interval 1ms", env=proxy.env)
    assert len(sizes) > 1
    assert all(sizes[number] >= 5 * MIB for number in range(1, len(sizes)))
    assert read(write("all.zst", bucket.read("all.zst"))) == data


def test_parts_grow_to_fit_a_server_that_takes_fewer(tailrace, bucket, proxy):
    refusal = s3_error(400, "InvalidArgument", "Part number must be an integer between 1 and 2, inclusive")
    proxy.on("part", answer(refusal), ALWAYS, when=lambda request: part_number(request) > 2)
    tailrace.run(copy_command(bucket, LARGE), env=proxy.env)
    assert bucket.head("in.bin")["ETag"].endswith('-2"')
    assert_one_whole_object(bucket, LARGE)


def test_an_outage_is_absorbed_up_to_the_cap_and_then_holds_the_input(tailrace, bucket, proxy):
    early, late = numbered(0, 200_000), numbered(200_000, 3_000_000)
    write("in.log", early)
    options = "--follow --roll-size 1M --s3-stage-size 6M --commit-interval 20ms"
    command = f"in.log -o {bucket.url}{{id}}.log {options}"
    proxy.on("*", answer(SLOW_DOWN), ALWAYS)
    process = tailrace.start(command, env=proxy.env)
    process.wait_until(lambda: staged_bytes() >= len(early))
    append("in.log", late)
    process.wait_until(lambda: "no more is read" in process.stderr)
    asked = proxy.counts.total()
    process.wait_until(lambda: proxy.counts.total() > asked + 8)
    assert 5 * MIB < staged_bytes() < 8 * MIB

    proxy.mend()
    process.wait_until(lambda: len(bucket.names()) >= len(early + late) // MIB)
    process.signal(signal.SIGTERM)
    result = process.finish()
    tailrace.run(command.replace("--follow", ""), env=proxy.env)
    assert landed(bucket.download()) == early + late
    assert sum("SlowDown" in line for line in result.notices) == 1
    assert result.says("answers again")


def test_what_was_read_during_an_outage_outlives_a_stop_and_its_input(tailrace, bucket, proxy):
    write("in/a.log", numbered(0, 25))
    command = f"in -o {bucket.url}{{id}}.log --roll-count 10 --commit-interval 20ms"
    proxy.on("part", drop_request, ALWAYS)
    process = tailrace.start(f"{command} --follow", env=proxy.env)
    process.wait_until(lambda: "trying again" in process.stderr)
    append("in/a.log", numbered(25, 50))
    process.wait_until(lambda: staged_bytes() >= len(numbered(0, 50)))
    process.signal(signal.SIGTERM)
    assert process.finish(1).says("nothing is lost")

    proxy.mend()
    Path("in/a.log").unlink()
    tailrace.run(command, env=proxy.env)
    assert landed(bucket.download()) == numbered(0, 50)


def test_an_input_stays_until_its_object_is_there(tailrace, bucket, proxy):
    write("in/a.log", "a\n")
    proxy.on("*", answer(SLOW_DOWN), ALWAYS, when=lambda request: "list-type" not in request.query)
    options = "--watch --settle 10ms --delete-input --commit-interval 10ms"
    process = tailrace.start(f"in -o {bucket.url}{{source}} {options}", env=proxy.env)
    process.wait_until(lambda: "trying again" in process.stderr)
    asked = proxy.counts.total()
    process.wait_until(lambda: proxy.counts.total() > asked + 5)
    assert Path("in/a.log").exists()

    proxy.mend()
    process.wait_until(lambda: not Path("in/a.log").exists())
    assert bucket.read("a.log") == b"a\n"


def test_a_finite_run_that_is_told_to_fail_resumes(tailrace, bucket, proxy):
    command = f"{copy_command(bucket, SMALL)} --on-write-error fail"
    proxy.on("complete", answer(SLOW_DOWN), ALWAYS)
    assert tailrace.run(command, env=proxy.env, status=1).says("503 SlowDown", "run the same command again")
    assert proxy.counts["complete"] == 6
    proxy.mend()
    tailrace.run(command, env=proxy.env)
    assert_one_whole_object(bucket, SMALL)
