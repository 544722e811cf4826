"""The store that Kafka groups and bundles share, in a real S3 server. The unit tests of that store are the driver."""

import errno
import itertools
import os
import random
import subprocess

import pytest
from s3_proxy import ALWAYS, Hold, answer, drop_reply, drop_request
from support.command import BINARY, PATIENCE, wait_until
from support.loopback import s3_error

MOVE = (".tailrace/part", "0.log")


def start(bucket, env, *arguments):
    return subprocess.Popen([BINARY.parent / "test_shared_store", bucket.url, *arguments], env=os.environ | env)


def test_it_keeps_the_promises_of_a_shared_folder(bucket):
    assert start(bucket, bucket.env).wait(PATIENCE) == 0
    assert (bucket.names(), bucket.uploads()) == ([], [])


def test_it_keeps_them_when_replies_are_lost(bucket, proxy):
    seen = set()

    def is_first(request):
        new = (request.method, request.target) not in seen
        seen.add((request.method, request.target))
        return new

    proxy.on("*", drop_reply, ALWAYS, when=is_first)
    assert start(bucket, proxy.env).wait(PATIENCE) == 0
    assert (bucket.names(), bucket.uploads()) == ([], [])


def test_listings_go_on_past_a_page(bucket, proxy):
    for number in range(1001):
        bucket.write(f"race/{number}x", "")
    assert start(bucket, proxy.env).wait(PATIENCE) == 0
    assert bucket.names() == []


def test_a_large_object_is_moved_in_ranges(bucket):
    data = random.Random(1).randbytes(1_000_003) * 270
    upload = {"Bucket": bucket.name, "Key": f"{bucket.prefix}.tailrace/part"}
    bucket.client.put_object(**upload, Body=data, ContentType="text/csv")
    assert start(bucket, bucket.env, ".tailrace/part", "0.csv").wait(PATIENCE) == 0
    head = bucket.head("0.csv")
    assert (bucket.names(), head["ContentType"], head["ETag"][-3:]) == (["0.csv"], "text/csv", '-2"')
    assert bucket.read("0.csv") == data


def test_a_frozen_mover_does_not_bring_back_a_file_that_was_taken(bucket, proxy):
    bucket.write(".tailrace/part", "a\n")
    hold = Hold()
    proxy.on("complete", hold)
    frozen = start(bucket, proxy.env, ".tailrace/part", "0.log")
    wait_until(hold.reached.is_set)
    assert start(bucket, bucket.env, ".tailrace/part", "0.log").wait(PATIENCE) == 0
    assert bucket.read("0.log") == b"a\n"

    bucket.remove("0.log")
    proxy.mend()
    assert frozen.wait(PATIENCE) == errno.ENOENT
    assert (bucket.names(), bucket.uploads()) == ([], [])


def take(bucket):
    """What a consumer gets."""
    if "0.log" not in bucket.names():
        return []
    data = bucket.read("0.log")
    bucket.remove("0.log")
    return [data]


def finish_move(bucket):
    assert start(bucket, bucket.env, *MOVE).wait(PATIENCE) in (0, errno.ENOENT)
    return take(bucket)


def take_kept(bucket):
    """The copies that are kept of what only a witness spoke for. Nothing else may be left."""
    names = bucket.names()
    assert [name for name in names if not name.startswith(".tailrace/taken-")] + bucket.uploads() == []
    kept = [bucket.read(name) for name in names]
    for name in names:
        bucket.remove(name)
    return kept


def stop_mover(bucket, proxy, number, is_carried_out):
    """Holds a move at its request of that number. Returns the process and the hold."""
    hold, numbers = Hold(), itertools.count()

    def stop(request, forward):
        if next(numbers) != number:
            return forward(request)
        reply = forward(request) if is_carried_out else None
        return hold(request, lambda request: reply or forward(request))

    proxy.on("*", stop, ALWAYS)
    mover = start(bucket, proxy.env, *MOVE)
    wait_until(lambda: hold.reached.is_set() or mover.poll() is not None)
    return mover, hold


def kill_mover(bucket, proxy, is_carried_out=False):
    """As it completes an upload that is still there."""

    def is_there(request):
        return any(upload in request.target for _, upload in bucket.uploads())

    hold = Hold(drop_request)
    proxy.on("complete", lambda request, forward: hold(is_carried_out and forward(request), forward), when=is_there)
    mover = start(bucket, proxy.env, *MOVE)
    wait_until(hold.reached.is_set)
    mover.kill()
    mover.wait()
    hold.released.set()
    proxy.mend()


@pytest.mark.parametrize("fate", ["dies", "wakes after its successor", "wakes after its successor has died"])
def test_a_move_that_is_stopped_at_any_request_shows_its_file_once(bucket, proxy, fate):
    for number in itertools.count():
        bucket.write(MOVE[0], "a\n")
        mover, hold = stop_mover(bucket, proxy, number, is_carried_out=fate == "dies")
        taken = take(bucket)
        if fate == "dies":
            mover.kill()
            mover.wait()
        elif fate == "wakes after its successor":
            taken += finish_move(bucket)
        elif MOVE[0] in bucket.names():
            # The successor gets as far as to remove the source, and that request is lost.
            successor_hold = Hold(drop_request)
            proxy.mend()
            proxy.on("delete", successor_hold)
            successor = start(bucket, proxy.env, *MOVE)
            wait_until(successor_hold.reached.is_set)
            successor.kill()
            successor.wait()
            taken += take(bucket)
        hold.released.set()
        assert mover.wait(PATIENCE) in (0, errno.ENOENT) or fate == "dies"
        proxy.mend()
        taken += take(bucket)
        if fate == "dies":
            taken += finish_move(bucket)
        assert taken == [b"a\n"], f"request {number}"
        assert take_kept(bucket) in ([], [b"a\n"])
        if not hold.reached.is_set():
            break
    assert number > 5


def test_claims_follow_each_other_when_uploads_expire(bucket, proxy):
    bucket.write(MOVE[0], "a\n")
    for _ in range(2):
        kill_mover(bucket, proxy)
        for upload in bucket.uploads():
            bucket.abort_upload(*upload)
    kill_mover(bucket, proxy, is_carried_out=True)
    assert (take(bucket), finish_move(bucket), take_kept(bucket)) == ([b"a\n"], [], [b"a\n"])


def test_the_bytes_are_kept_if_someone_aborts_just_the_claimed_upload(bucket, proxy):
    bucket.write(MOVE[0], "a\n")
    kill_mover(bucket, proxy)
    for name, upload in bucket.uploads():
        if bucket.client.list_parts(Bucket=bucket.name, Key=bucket.prefix + name, UploadId=upload).get("Parts"):
            bucket.abort_upload(name, upload)
    assert (finish_move(bucket), take_kept(bucket)) == ([], [b"a\n"])


def test_a_move_goes_on_once_a_file_that_came_in_its_way_is_gone(bucket, proxy):
    bucket.write(MOVE[0], "a\n")
    proxy.on("complete", lambda request, forward: bucket.write("0.log", "other") or forward(request))
    assert start(bucket, proxy.env, *MOVE).wait(PATIENCE) == errno.EEXIST
    assert (take(bucket), finish_move(bucket), take_kept(bucket)) == ([b"other"], [b"a\n"], [])


def test_a_move_begins_again_after_a_conflict(bucket, proxy):
    bucket.write(MOVE[0], "a\n")
    proxy.on("complete", answer(s3_error(409, "ConditionalRequestConflict", "Try again.")))
    assert start(bucket, proxy.env, *MOVE).wait(PATIENCE) == 0
    assert (take(bucket), take_kept(bucket)) == ([b"a\n"], [])


def test_a_part_that_ends_after_the_move_does_not_bring_the_file_back(bucket, proxy):
    """In SeaweedFS it revives the upload that was aborted."""
    taken = []

    def outlast_the_move(request, forward):
        taken.extend(finish_move(bucket))
        bucket.write(MOVE[0], "a\n")
        reply = forward(request)
        bucket.remove(MOVE[0])
        return reply

    bucket.write(MOVE[0], "a\n")
    proxy.on("part", outlast_the_move)
    assert start(bucket, proxy.env, *MOVE).wait(PATIENCE) == errno.ENOENT
    assert (taken + take(bucket), take_kept(bucket)) == ([b"a\n"], [])
