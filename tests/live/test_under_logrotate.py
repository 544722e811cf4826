"""A busy writer under the real logrotate, while tailrace is killed TAILRACE_KILLS times."""

import os
import random
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from live_support import Pipeline, assert_same_lines
from support.files import write

KILLS = int(os.environ.get("TAILRACE_KILLS", "4"))
LINES_A_SECOND = 50_000
LOGROTATE = shutil.which("logrotate", path=f"{os.environ['PATH']}:/usr/sbin")
MODES = [
    "create",
    "create compress",
    "create compress delaycompress",
    "create dateext",
    "copytruncate",
    "copytruncate compress dateext",
]


def lines(start, stop):
    return "".join(f"{n:09} GET /index.html 200\n" for n in range(start, stop)).encode()


def ask(request):
    """A script for logrotate that waits until the writer has heard it."""
    return f"touch {Path.cwd()}/{request}; while [ -e {Path.cwd()}/{request} ]; do sleep 0.005; done"


def configure(mode):
    # copytruncate itself loses what is written between its copy and its cut.
    pause = ["prerotate", ask("pause"), "endscript"] if "copytruncate" in mode else []
    rules = [f"rotate {KILLS * 10 + 1000}", *mode.split(), *pause, "postrotate", ask("reopen"), "endscript"]
    write("logrotate.conf", "\n".join([f"{Path.cwd()}/logs/app.log {{", *rules, "}\n"])).chmod(0o644)


def keep_writing(over):
    """Returns the count of lines."""
    began, count, paused = time.monotonic(), 0, False
    while not over.is_set():
        with open("logs/app.log", "ab", buffering=0) as log:
            while not over.wait(0.002) and not os.path.exists("reopen"):
                if os.path.exists("pause"):
                    paused = True
                    os.unlink("pause")
                if not paused:
                    due = int((time.monotonic() - began) * LINES_A_SECOND)
                    data, count = lines(count, due), due
                    log.write(data[:-7])
                    log.write(data[-7:])
        paused = False
        Path("reopen").unlink(missing_ok=True)
    return count


def keep_rotating(over):
    """Each rotation is a day after the last, for dateext. Returns their count."""
    days = 0
    while not over.wait(0.15):
        days += 1
        command = ["faketime", "-f", f"+{days}d", LOGROTATE, "--force", "--state", "logrotate.state", "logrotate.conf"]
        subprocess.run(command, check=True, timeout=120)
    return days


@pytest.mark.slow
@pytest.mark.torture
@pytest.mark.skipif(not LOGROTATE or not shutil.which("faketime"), reason="logrotate or faketime is not installed")
@pytest.mark.parametrize("mode", MODES)
def test_every_line_lands_once_and_tail_sees_it_once(tailrace, mode):
    rng = random.Random(mode)
    configure(mode)
    write("logs/app.log", "").parent.chmod(0o755)
    write("out/all.log", "")
    seen = Path("seen")
    pipeline = Pipeline(tailrace, rng.choice(["logs", "logs/app.log"]), output="-o out/all.log --if-exists append")
    writing_over, rotating_over = threading.Event(), threading.Event()
    with seen.open("wb") as output, ThreadPoolExecutor() as pool:
        tail = subprocess.Popen(["tail", "-n", "+1", "-s", "0.05", "-F", "out/all.log"], stdout=output)
        try:
            writer = pool.submit(keep_writing, writing_over)
            pipeline.wait_until(lambda: seen.stat().st_size > 0)
            rotator = pool.submit(keep_rotating, rotating_over)
            for _ in range(KILLS):
                time.sleep(rng.uniform(0, 0.3))
                with pipeline.absent("killed"):
                    time.sleep(rng.choice([0, 0, 0, 0.05, 0.4]))
            rotating_over.set()
            rotations = rotator.result()
            writing_over.set()
            expected = lines(0, writer.result())
            pipeline.wait_until(lambda: seen.stat().st_size >= len(expected))
            pipeline.finish(expected.decode())
        finally:
            rotating_over.set()
            writing_over.set()
            tail.kill()
            tail.wait()
    assert_same_lines(seen.read_text(), expected.decode())
    print(f"{mode}: {writer.result()} lines, {rotations} rotations, {KILLS} kills")
