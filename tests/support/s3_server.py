"""A real S3 server for tests and the benchmark: SeaweedFS on loopback, which refuses what is not rightly signed."""

import json
import os
import random
import socket
import subprocess
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
KEY_ID = "AKIATAILRACETESTS"
SECRET = "not/a+real/secret/0123456789abcdefghijkl"
PORT_OPTIONS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def conda_program(program: str, package: str) -> str:
    command = [str(REPOSITORY / "scripts/conda_program.sh"), program, package]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def free_ports(count: int) -> list[int]:
    """They lie below the range from which connections get theirs, so that none is taken meanwhile."""
    ports: list[int] = []
    for port in random.SystemRandom().sample(range(12000, 22000), 1000):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            break
    return ports


def client_environment(endpoint: str, home: Path) -> dict[str, str]:
    """What to add to a process's environment, so that it sees this server and none of the user's own AWS settings."""
    return {
        **{name: "" for name in os.environ if name.startswith("AWS_")},
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_CONFIG_FILE": str(home / "aws-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(home / "aws-credentials"),
        "XDG_STATE_HOME": str(home / "state-home"),
        "no_proxy": "*",
    }


class S3Server:
    def __init__(self, folder: Path) -> None:
        program = conda_program("weed", "seaweedfs>=4.18")
        ports = dict(zip(PORT_OPTIONS, free_ports(len(PORT_OPTIONS)), strict=True))
        self.port = ports["-s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.log = folder / "log"
        keys = [{"accessKey": KEY_ID, "secretKey": SECRET}]
        identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "identities.json").write_text(json.dumps({"identities": [identity]}))
        options = [
            *(f"{option}={port}" for option, port in ports.items()),
            *("-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=1000", "-volume.preStopSeconds=0"),
            *("-filer", "-filer.localSocket=filer.sock", "-s3", "-s3.localSocket=s3.sock"),
            *("-s3.config=identities.json", "-s3.port.iceberg=0", "-s3.iam=false"),
        ]
        with self.log.open("wb") as log:
            self._process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", program, "-logtostderr", "server", *options],
                cwd=folder,
                env={"PATH": os.environ["PATH"], "HOME": str(folder)},
                stdout=log,
                stderr=log,
            )
        self._await_port()

    def _await_port(self) -> None:
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"SeaweedFS did not start; see {self.log}")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
