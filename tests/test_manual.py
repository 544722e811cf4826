"""The manual page, the page of options and the completions, each read by the program that it is for."""

import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support.command import BINARY, REPOSITORY, wait_until
from support.files import write
from support.installed import output_of


def test_the_page_of_options_is_up_to_date():
    assert (REPOSITORY / "docs/options.md").read_text() == output_of(BINARY, "manual", "markdown"), "run: make docs"


def test_the_manual_page_says_all_that_the_help_does(installed):
    page = installed.prefix / "share/man/man1/tailrace.1"
    shown = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True, text=True, check=True
    )
    assert shown.stderr == ""
    text = " ".join(shown.stdout.split())
    options = re.findall(r"^  (?:-\w, )?--.*(?:\n {29}.*)*", output_of(BINARY, "--help"), re.M)
    assert len(options) > 50
    for option in options:
        assert " ".join(option.split()) in text
    assert "tailrace run events/ -o 'out/day={.ts:%F}/service={.service}/{id}.csv.zst'" in text
    assert "tailrace spout INPUT..." in text


@pytest.mark.parametrize("arguments", ["", "html", "man bash"])
def test_an_unknown_form_is_refused(tailrace, arguments):
    assert tailrace.run(arguments, command="manual", status=2).says("man|markdown")


def typed_into(shell, setup, line):
    """The command line that an interactive shell makes of `line` and a tab."""
    master, terminal = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(Path("../home").resolve()), "TERM": "dumb"}
    with subprocess.Popen(
        ["setsid", "--ctty", *shell], stdin=terminal, stdout=terminal, stderr=terminal, env=environment
    ) as process:
        os.set_blocking(master, False)
        shown = bytearray()

        def shows(text):
            try:
                shown.extend(os.read(master, 65536))
            except BlockingIOError:
                assert process.poll() is None, shown
            return text in shown

        try:
            os.write(master, f'{setup}; tailrace() {{ echo "<$*>"; }}; PS1=$(echo READY | tr A-Z a-z)\n'.encode())
            wait_until(lambda: shows(b"ready"))
            shown.clear()
            os.write(master, f"{line}\t\n".encode())
            wait_until(lambda: shows(b">\r\n"))
        finally:
            process.kill()
            os.close(master)
            os.close(terminal)
    return "tailrace " + re.search(r"<(.*)>", shown.decode())[1].rstrip("/")


def in_bash(share, line):
    return typed_into(
        ["bash", "--norc"], f"source {shlex.quote(str(share))}/bash-completion/completions/tailrace", line
    )


def in_zsh(share, line):
    folder = shlex.quote(str(share))
    setup = f"fpath=({folder}/zsh/site-functions $fpath); autoload compinit; compinit -u -d {folder}/../../zcompdump"
    return typed_into(["zsh", "-f"], setup, line)


def in_fish(share, line):
    script = "source $argv[1]; complete -C $argv[2]"
    offers = output_of(
        "fish",
        "--no-config",
        "-c",
        script,
        share / "fish/vendor_completions.d/tailrace.fish",
        line,
        env={"HOME": str(Path("../home").resolve())},
    )
    start, _, word = line.rpartition(" ")
    words = [offer.split("\t")[0].rstrip("/") for offer in offers.splitlines() if offer.startswith(word)]
    return f"{start} {words[0]}" if len(words) == 1 else line


@pytest.mark.parametrize("shell", [in_bash, in_zsh, in_fish])
@pytest.mark.parametrize(
    ("start", "rest"),
    [
        ("sp", "out"),
        ("run --multiline-t", "imeout"),
        ("run --on-error f", "ail"),
        ("run --if-exists=ov", "erwrite"),
        ("run --compress zs", "td"),
        ("run --follow eve", "nts.jsonl"),
        ("run -c eve", "nts.jsonl"),
        ("run --state e", "xports"),
        ("run --rate eve", ""),
        ("status --j", "son"),
        ("status --roll-si", ""),
        ("import tera", "slice"),
    ],
)
def test_a_shell_completes(installed, tmp_path, monkeypatch, shell, start, rest):
    write(tmp_path / "work/events.jsonl", "")
    (tmp_path / "work/exports").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    assert shell(installed.prefix / "share", f"tailrace {start}") == f"tailrace {start}{rest}"
