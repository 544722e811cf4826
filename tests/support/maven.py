"""Jars from Maven Central, kept with the other parts of the interop tests."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def jars_of(project: Path) -> Path:
    """The folder of all that a Maven project depends on."""
    home = REPOSITORY / os.environ.get("TAILRACE_INTEROP", "build/interop")
    jars = home / f"{project.stem}-{hashlib.sha256(project.read_bytes()).hexdigest()[:8]}"
    home.mkdir(parents=True, exist_ok=True)
    with open(home / f"{project.stem}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            draft = home / f"{project.stem}-draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            shutil.copy(project, draft / "pom.xml")
            subprocess.run(["mvn", "-q", "-B", COPY_JARS, "-DoutputDirectory=."], cwd=draft, check=True)
            draft.rename(jars)
    return jars
