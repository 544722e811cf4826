"""Members of one group, which die, freeze, come and go. TAILRACE_KAFKA=full gives the full size."""

import itertools
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from kafka_sites import NAME, OFFSETS, S3, Folder, audit, message, state_of, with_faults
from s3_proxy import ALWAYS, drop_reply, drop_request
from support.command import PATIENCE, wait_until
from support.files import published

FULL = os.environ.get("TAILRACE_KAFKA") == "full"
RECORDS, KILLS = (5_000_000, 50) if FULL else (60_000, 2)
SEED = int(os.environ.get("TAILRACE_SEED", "1"))


@pytest.fixture(params=["folder", "seaweedfs"])
def site(request, tailrace):
    if request.param == "folder":
        return Folder(tailrace)
    return S3(tailrace, request.getfixturevalue("bucket"), request.getfixturevalue("proxy"))


def fill(t, start, end):
    for partition in range(t.partitions):
        t.send(map(message, range(start, end)), partition)


def snapshot(root):
    return {name: Path(root, name).read_bytes() for name in published(root)}


def stop(member):
    member.signal(signal.SIGTERM)
    return member.finish()


@pytest.mark.parametrize("action", ["die", "eio", "enospc"] if FULL else ["die"])
def test_a_fault_at_any_call_leaves_each_offset_once(tailrace, topic, action):
    t = topic(2)
    fill(t, 0, 8)
    for at in itertools.count(1) if FULL else itertools.count(SEED, 13):
        shutil.rmtree("out", ignore_errors=True)
        # A member that keeps its name takes its own place at once.
        group = f"--group {t.name}-{at} --kafka-option group.instance.id=one"
        arguments = f"{t.url} {group} --stop-at-end -o out/{NAME} {OFFSETS} --roll-count 3 --commit-interval 0ms"
        Path("calls").unlink(missing_ok=True)
        tailrace.run(f"{arguments} --threads 1", env=with_faults(at=at, action=action, log="calls"), status=None)
        if len(Path("calls").read_text().splitlines()) < at:
            break
        seen = snapshot("out")
        tailrace.run(arguments, env=with_faults(at=5 + at % 23, action="die"), status=None)
        assert tailrace.run(arguments, status=None).status in (0, 3)
        audit("out", 2, 8)
        assert seen.items() <= snapshot("out").items()
        assert not list(Path("out/.tailrace").glob("member-*"))
    assert at > 100


@pytest.mark.parametrize("before", ["upload", "commit", "publish"])
def test_a_member_that_wakes_after_it_was_replaced_neither_adds_nor_overwrites(site, topic, before):
    t = topic()
    site.start(t.once).finish()
    fill(t, 0, 30)
    stale = site.start_to_freeze(f"{t.member} --roll-count 4 --threads 1", before)
    stale.wait_until(lambda: site.has_frozen(stale))

    # Its files have other bounds, it goes further, and it leaves the group empty.
    fill(t, 30, 50)
    successor = site.start(f"{t.once} --roll-count 7").finish(None)
    assert successor.says("a member had committed") == (before == "publish")
    files = snapshot(site.fetch())
    # A consumer takes half of the files, so that their names are free again.
    taken = {name: files.pop(name) for name in list(files) if name.startswith("a/")}
    for name in taken:
        site.remove(name)

    site.thaw(stale)
    stale.wait_until(lambda: "going on from the group's last commit" in stale.stderr and t.shares() == [1])
    stop(stale)
    assert snapshot(site.fetch()) == files
    for name, data in taken.items():
        site.write(name, data)
    assert t.committed() == [50]
    site.start(t.once).finish()
    audit(site.fetch(), 1, 50)


@pytest.mark.parametrize("offset", [10, 0])
def test_setting_an_offset_does_not_lose_a_commit_that_was_never_published(tailrace, topic, offset):
    site, t = Folder(tailrace), topic()
    site.start(t.once).finish()
    fill(t, 0, 10)
    site.start(t.once, env=with_faults(calls="rename *.committed", at=1, action="die")).finish(None)
    assert (t.committed(), published()) == ([10], [])
    wait_until(lambda: t.set_offset(offset))
    fill(t, 10, 15)
    site.start(t.once).finish(None)
    audit("out", 1, 15)


def test_a_rebalance_publishes_what_is_open_so_that_nothing_is_read_twice(tailrace, topic):
    site, t = Folder(tailrace), topic(2)
    fill(t, 0, 5)
    first = site.start(t.member)
    first.wait_until(lambda: "rejects" in first.stderr)
    second = site.start(t.member)
    first.wait_until(lambda: t.shares() == [1, 1] and published())
    site.start(t.once)
    results = [stop(first), stop(second)]
    site.start(t.once).finish(None)
    assert not any(result.says("going on from") for result in results)
    audit("out", 2, 5)


def test_a_disk_that_is_wiped_under_a_member_costs_nothing(tailrace, topic):
    site, t = Folder(tailrace), topic()
    fill(t, 0, 5)
    member = site.start(f"{t.member} --roll-count 10")
    member.wait_until(lambda: list(Path("disk").glob("member-*/f*")))
    site.wipe("disk")
    fill(t, 5, 20)
    member.wait_until(lambda: published())
    assert stop(member).says("going on from the group's last commit")
    site.start(t.once).finish(None)
    audit("out", 1, 20)


def test_a_full_disk_pauses_a_member(tailrace, topic):
    site, t = Folder(tailrace), topic()
    member = site.start(f"{t.member} --roll-time 50ms", env=with_faults(full_while="full"))
    member.wait_until(lambda: t.committed() == [0])
    Path("full").touch()
    fill(t, 0, 20)
    member.wait_until(lambda: "pausing" in member.stderr)
    Path("full").unlink()
    member.wait_until(lambda: t.committed() == [20])
    stop(member)
    audit("out", 1, 20)


def test_lost_replies_and_an_outage_of_seaweedfs_leave_each_offset_once(tailrace, topic, bucket, proxy):
    site, t = S3(tailrace, bucket, proxy), topic()
    fill(t, 0, 20)
    for ending in (".manifest", ".committed"):
        proxy.on("put", drop_reply, when=lambda request, ending=ending: request.target.endswith(ending))
    proxy.on("complete", drop_reply)
    proxy.on("delete", drop_reply)
    site.start(t.once, env=proxy.env).finish(3)
    proxy.mend()

    fill(t, 20, 40)
    proxy.on("*", drop_request, ALWAYS)
    member = site.start(f"{t.member} --roll-time 50ms", env=proxy.env)
    member.wait_until(lambda: "going on from" in member.stderr)
    assert t.shares() == []
    proxy.mend()
    member.wait_until(lambda: t.committed() == [40])
    stop(member)
    audit(site.fetch(), 1, 40)


class Group:
    """Three members or so, and a producer. Each mishap strikes while fresh messages are being landed."""

    def __init__(self, site, t, mishaps):
        self.site, self.topic = site, t
        self.random = random.Random(SEED)
        self.arguments = f"{t.member} --roll-time 300ms --roll-count {RECORDS // mishaps // 50}"
        self.share = -(-RECORDS // t.partitions // mishaps)
        self.sent = 0
        self.producer = t.new_producer({"enable.idempotence": True, "queue.buffering.max.messages": RECORDS})
        self.disks = (f"disk-{n}" for n in itertools.count())
        self.members = {}
        for _ in range(3):
            self.join()

    def join(self, disk=None):
        disk = disk or next(self.disks)
        self.members[disk] = self.site.start(self.arguments, disk)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            for member in self.members.values():
                assert state_of(member) != "Z", member.stderr
            assert time.monotonic() < deadline, "\n\n".join(member.stderr for member in self.members.values())
            time.sleep(0.01)

    def is_settled(self):
        shares = self.topic.shares()
        return len(shares) == len(self.members) and sum(shares) == 12

    def settle(self):
        self.wait_until(self.is_settled)

    def landed(self):
        return sum(offset or 0 for offset in self.topic.committed())

    def produce(self):
        for n in range(self.sent, self.sent + self.share):
            for partition in range(self.topic.partitions):
                self.producer.produce(self.topic.name, message(n), partition=partition)
        self.producer.poll(0)
        self.sent += self.share

    def get_busy(self):
        self.settle()
        before = self.landed()
        self.produce()
        self.wait_until(lambda: self.landed() > before)
        time.sleep(self.random.random() / 20)

    def pick(self):
        self.get_busy()
        disk = self.random.choice(sorted(self.members))
        return disk, self.members.pop(disk)

    def kill(self, wipes=False):
        disk, member = self.pick()
        member.signal(signal.SIGKILL)
        member.finish(-signal.SIGKILL)
        if wipes:
            self.site.wipe(disk)
        self.join(disk)

    def kill_and_wipe(self):
        self.kill(wipes=True)

    def leave_and_join(self):
        stop(self.pick()[1])
        self.settle()
        self.join()

    def restart_broker(self):
        self.get_busy()
        self.topic.restart_broker()

    def freeze(self, before):
        self.members["frozen"] = stale = self.site.start_to_freeze(self.arguments, before)
        self.wait_until(lambda: self.site.has_frozen(stale) or self.is_settled())
        while not self.site.has_frozen(stale):
            self.produce()
            self.wait_until(lambda: self.site.has_frozen(stale) or self.landed() == self.sent * 12)
        self.wait_until(lambda: self.landed() == self.sent * 12 and len(self.topic.shares()) == 3)
        self.produce()
        self.site.thaw(stale)
        self.wait_until(lambda: "going on from" in stale.stderr)
        stop(self.members.pop("frozen"))


def test_three_members_land_each_offset_once_through_every_mishap(site, topic):
    mishaps = [Group.kill] * (KILLS - 1) + [Group.kill_and_wipe, Group.restart_broker]
    mishaps += [Group.leave_and_join] * (KILLS // 10 + 1)
    mishaps += [lambda group: group.freeze("commit"), lambda group: group.freeze("publish")]
    t = topic(12)
    group = Group(site, t, len(mishaps) + 1)
    group.random.shuffle(mishaps)
    for mishap in mishaps:
        mishap(group)
    group.get_busy()
    assert group.producer.flush(PATIENCE) == 0
    group.wait_until(lambda: t.committed() == [group.sent] * 12)
    for member in group.members.values():
        stop(member)
    site.start(t.once).finish()
    assert group.sent * 12 >= RECORDS
    audit(site.fetch(), 12, group.sent)
