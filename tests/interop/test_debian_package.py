"""The .deb, as dpkg reads it. scripts/check_fresh_debian.sh installs it."""

import re
from pathlib import Path

from support.command import REPOSITORY
from support.installed import BUILD, output_of


def test_the_package_depends_on_every_library_that_the_command_can_load(tmp_path):
    output_of(REPOSITORY / "scripts/package.sh", BUILD, tmp_path)
    (package,) = tmp_path.glob("tailrace_*.deb")
    output_of("dpkg-deb", "--extract", package, tmp_path / "root")
    depends = {each.split()[0] for each in output_of("dpkg-deb", "--field", package, "Depends").split(",")}
    libraries = set(
        re.findall(rb"\0(lib[\w+-]+\.so\.[\d.]+)(?=\0)", Path(tmp_path, "root/usr/bin/tailrace").read_bytes())
    )
    assert {b"libsqlite3.so.0", b"libexpat.so.1", b"libarchive.so.13"} <= libraries
    for library in libraries:
        owner = output_of("dpkg-query", "--search", f"*/lib/*-linux-gnu/{library.decode()}").split(":")[0]
        assert {owner, owner.removesuffix("t64")} & depends, library
    assert 'ExecStart="/usr/bin/tailrace"' in (tmp_path / "root/usr/lib/systemd/system/tailrace@.service").read_text()
