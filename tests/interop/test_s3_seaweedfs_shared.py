"""The store that Kafka groups and bundles share, in a real S3 server. The unit tests of that store are the driver."""

import errno
import os
import random
import subprocess

from s3_proxy import ALWAYS, Hold, drop_reply
from support.command import BINARY, PATIENCE, wait_until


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
