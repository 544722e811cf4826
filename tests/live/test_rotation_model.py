"""Random writing, rotation and interruption. The model is a list: each log's lines, once and in order.

TAILRACE_SEEDS is a count, or a range such as 40-41."""

import os
import random
import signal
import time
from pathlib import Path

import pytest
from live_support import Pipeline, assert_same_lines, copy_and_cut, gzip_away, rename, restore, shift
from support.files import landed

*FIRST, LAST = map(int, os.environ.get("TAILRACE_SEEDS", "8").split("-"))
STEPS = 80


class Log:
    """A writer that keeps its file open, and the rotator that works on it."""

    def __init__(self, name, rng):
        self.name = name
        self.path = Path("logs", f"{name}.log")
        self.lines = []
        self._rng = rng
        self._rest = b""
        self._day = 20270100 if rng.random() < 0.3 else None
        self._file = None
        self.reopen()

    def reopen(self):
        self.close()
        self._file = open(self.path, "ab", buffering=0)  # noqa: SIM115

    def close(self):
        if self._file:
            self._file.close()

    def write(self, whole=True):
        count = self._rng.choice([1, 1, 5, 50, 1000])
        fresh = [f"{self.name} {len(self.lines) + n} {'x' * self._rng.randrange(60)}\n" for n in range(count)]
        data = self._rest + "".join(fresh).encode()
        end = len(data) if whole else self._rng.randrange(len(data))
        self.lines += fresh
        self._file.write(data[:end])
        self._rest = data[end:]

    def write_half(self):
        self.write(whole=False)

    def end_line(self):
        self._file.write(self._rest)
        self._rest = b""

    def _free_name(self):
        if self._day is None:
            return shift(self.path)
        self._day += 1
        return f"{self.path}-{self._day}"

    def rename(self):
        rename(self.path, self._free_name())
        if self._rng.random() < 0.5:
            self.write()
        self.end_line()
        self.reopen()

    def copy_and_cut(self):
        self.end_line()
        copy_and_cut(self.path, self._free_name())

    def generations(self):
        return sorted(self.path.parent.glob(f"{self.path.name}?*"))

    def compress(self):
        for path in self.generations():
            if path.suffix != ".gz" and self._rng.random() < 0.8:
                gzip_away(path)


class World:
    def __init__(self, tailrace, rng):
        os.mkdir("logs")
        self.rng = rng
        self.was_restored = False
        self.logs = [Log(name, rng) for name in "ab"]
        inputs = rng.choice(["logs", "'logs/*.log'", "'logs/*.log*'", "logs/a.log logs/b.log"])
        load = rng.choice(["", "", "--threads 1", "--rate 40000", "--max-in-flight 500"])
        self.pipeline = Pipeline(
            tailrace,
            f"{inputs} {load}",
            output=rng.choice(["-o out/all.log --in-place", "-o out/{id}.log --roll-time 20ms"]),
            env={"TAILRACE_BLOCK_SIZE": rng.choice(["4096", "262144"])},
        )
        self.catch_up()

    def resume(self):
        if self.pipeline.process:
            self.pipeline.process.signal(signal.SIGCONT)
        else:
            self.pipeline.start()

    def pause(self):
        if self.pipeline.process:
            self.pipeline.process.signal(signal.SIGSTOP)

    def stop(self):
        self.resume()
        self.pipeline.stop()

    def kill(self):
        if self.pipeline.process:
            self.pipeline.kill()

    def run_once(self):
        self.kill()
        self.pipeline.run_once()

    def restore(self):
        self.kill()
        restore("logs")
        self.was_restored = True
        for log in self.logs:
            log.reopen()

    def linger(self):
        time.sleep(self.rng.choice([0.001, 0.005, 0.03]))

    def catch_up(self):
        self.resume()
        for log in self.logs:
            log.write()
        self.pipeline.wait_until(lambda: all(log.lines[-1] in landed() for log in self.logs))
        self.check()

    def expire(self):
        self.catch_up()
        for path in self.rng.choice(self.logs).generations():
            path.unlink()

    def check(self):
        lines = landed().splitlines(keepends=True)
        for log in self.logs:
            assert_same_lines("".join(line for line in lines if line.startswith(log.name)), "".join(log.lines))
        assert len(lines) == sum(len(log.lines) for log in self.logs)

    def step(self):
        log = self.rng.choice(self.logs)
        weights = {
            log.write: 20,
            log.write_half: 10,
            log.rename: 8,
            log.copy_and_cut: 8,
            log.compress: 6,
            self.linger: 15,
            self.resume: 15,
            self.pause: 3,
            self.stop: 2,
            self.kill: 4,
            self.run_once: 1,
            self.restore: 1,
            self.expire: 1,
        }
        action = self.rng.choices(list(weights), list(weights.values()))[0]
        print(log.name, action.__name__, len(log.lines))
        action()


@pytest.mark.torture
@pytest.mark.parametrize("seed", range(*FIRST, LAST))
def test_every_line_lands_once_and_in_order(tailrace, seed):
    world = World(tailrace, random.Random(seed))
    for _ in range(STEPS):
        world.step()
    world.catch_up()
    world.stop()
    world.run_once()
    world.check()
    for log in world.logs:
        log.close()
    # A file that grew and was restored before any of it was read cannot be told from another.
    losses = [notice for notice in world.pipeline.notices if "at least" in notice]
    assert [notice for notice in losses if not (world.was_restored and "after its line 0 " in notice)] == []
