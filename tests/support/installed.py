"""The build under test, installed in a temporary prefix, and programs built against it as a user would."""

import os
import re
import shlex
import subprocess

from support.command import BINARY, REPOSITORY

BUILD = BINARY.parent


def output_of(*words, env=None):
    """Runs a command that must succeed. `env` adds to the environment."""
    result = subprocess.run(words, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(prefix, destdir="", action="install"):
    output_of(REPOSITORY / "scripts/install.sh", action, BUILD, prefix, env={"DESTDIR": str(destdir)})


class Installed:
    def __init__(self, folder):
        self.prefix = folder / "prefix"
        install(self.prefix)
        self.library = next(self.prefix.rglob("libtailrace.so"))
        self.compiler = re.search(r"^CMAKE_C_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]
        self._folder = folder
        self._programs = {}

    def pkg_config(self, *options):
        path = {"PKG_CONFIG_PATH": str(self.library.parent / "pkgconfig")}
        return shlex.split(output_of("pkg-config", *options, "tailrace", env=path))

    def program(self, source):
        """Builds a C file of the repository, such as `examples/source.c`, once. Returns the program's path."""
        if source not in self._programs:
            program = self._folder / str(source).removesuffix(".c").replace("/", "-")
            flags = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", f"-Wl,-rpath,{self.library.parent}"]
            output_of(self.compiler, *flags, REPOSITORY / source, "-o", program, *self.pkg_config("--cflags", "--libs"))
            self._programs[source] = program
        return self._programs[source]
