"""What `make install` leaves, as a program that uses the library sees it."""

import re
from pathlib import Path

from support.command import REPOSITORY
from support.files import write
from support.installed import install, output_of

PROGRAM = "#include <stdio.h>\n#include <tailrace.h>\nint main(void) { return puts(tailrace_version()) < 0; }\n"


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_the_command_and_pkg_config_agree_on_the_version(installed):
    (version,) = installed.pkg_config("--modversion")
    assert output_of(installed.prefix / "bin/tailrace", "--version").split() == ["tailrace", version]


def test_the_library_has_a_soname(installed):
    soname = re.search(r"SONAME\s+(\S+)", output_of("objdump", "-p", installed.library))[1]
    assert re.fullmatch(r"libtailrace\.so\.\d+", soname)
    assert (installed.library.parent / soname).samefile(installed.library)


def test_the_library_exports_the_functions_of_the_header_and_nothing_else(installed):
    header = (REPOSITORY / "include/tailrace.h").read_text()
    declared = set(re.findall(r"^TAILRACE_API [^(]*\b(tailrace_\w+)\(", header, re.M))
    exported = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", installed.library).split()
    assert "tailrace_version" in declared
    assert set(exported) == declared


def test_a_program_builds_through_pkg_config(installed, tmp_path):
    write(tmp_path / "version.c", PROGRAM)
    assert output_of(installed.program(tmp_path / "version.c")).split() == installed.pkg_config("--modversion")


def test_a_program_builds_through_cmake(installed, tmp_path):
    (version,) = installed.pkg_config("--modversion")
    write(tmp_path / "version.c", PROGRAM)
    write(
        tmp_path / "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.16)
            project(user C)
            find_package(tailrace {version} REQUIRED)
            add_executable(version version.c)
            target_link_libraries(version tailrace::tailrace)""",
    )
    build = tmp_path / "build"
    output_of(
        "cmake", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={installed.prefix}", env={"CC": installed.compiler}
    )
    output_of("cmake", "--build", build)
    assert output_of(build / "version").split() == [version]


def test_destdir_moves_the_files_but_not_the_paths_in_them(installed, tmp_path):
    install("/opt/some where", destdir=tmp_path)
    staged = tmp_path / "opt/some where"
    assert files_below(tmp_path) == {str(Path("opt/some where", name)) for name in files_below(installed.prefix)}
    description = next(staged.rglob("tailrace.pc")).read_text()
    assert "includedir=/opt/some where/include\n" in description
    assert str(tmp_path) not in description


def test_uninstall_removes_its_own_files_only(tmp_path):
    write(tmp_path / "opt/bin/other", "another program")
    install("/opt", destdir=tmp_path)
    install("/opt", destdir=tmp_path, action="uninstall")
    assert files_below(tmp_path) == {"opt/bin/other"}
    assert not list(tmp_path.rglob("*tailrace*"))
