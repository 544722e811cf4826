"""The systemd unit, and the readiness that it waits for."""

import signal
import socket
import subprocess
import uuid

import pytest
from support.command import PATIENCE
from support.files import append, landed, write
from support.installed import output_of

UNIT = "lib/systemd/system/tailrace@.service"


@pytest.fixture(params=["path", "abstract"])
def manager(tailrace, request):
    """A socket like the service manager's, and the environment that names it."""
    name = f"@tailrace-{uuid.uuid4()}" if request.param == "abstract" else "/proc/self/cwd/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name.replace("@", "\0"))
        listener.settimeout(PATIENCE)
        yield listener, {"NOTIFY_SOCKET": name}


def test_once_it_is_ready_no_line_is_missed(tailrace, manager):
    listener, env = manager
    write("app.log", "old\n")
    process = tailrace.start("app.log --follow --start end -o out/all.log --in-place", env=env)
    assert listener.recv(100) == b"READY=1"
    append("app.log", "new\n")
    process.wait_until(lambda: landed() == "new\n")
    process.signal(signal.SIGTERM)
    process.finish()


def test_a_run_that_cannot_start_is_never_ready(tailrace, manager):
    listener, env = manager
    tailrace.run("missing.log -o out/{id}.log", env=env, status=2)
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.recv(100)


def test_systemd_accepts_the_unit_and_finds_it_hardened(installed, tmp_path):
    unit = write(tmp_path / "tailrace@example.service", (installed.prefix / UNIT).read_text())
    assert f'ExecStart="{installed.prefix}/bin/tailrace" run' in unit.read_text()
    verified = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert verified.returncode == 0, verified.stderr
    assert "tailrace" not in verified.stderr
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
