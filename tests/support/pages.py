"""The commands that the manual prints, and a shell to run them in."""

import os
import re
import subprocess

from support.command import BINARY, PATIENCE, REPOSITORY

CODE = re.compile(r"^```(?:sh)?\n((?:.*\n)*?)```|^    (.*\n)|^```(?:.*\n)+?```", re.M)


def printed(page, word=""):
    """The commands of a page that have the word, each on one line."""
    text = re.sub(r"\\\n +", "", (REPOSITORY / page).read_text())
    code = "".join(fenced + indented for fenced, indented in CODE.findall(text))
    return [command for command in re.findall(r"^(?:\w+ \| )?tailrace .*", code, re.M) if word in command]


def first_block(page, language=r"\w*"):
    return re.search(rf"```{language}\n(.*?)```", (REPOSITORY / page).read_text(), re.S)[1]


def shell(command, env=None):
    """It must succeed. `env` adds to the environment."""
    env = {**os.environ, "PATH": f"{BINARY.parent}:{os.environ['PATH']}", **(env or {})}
    words = ["sh", "-c", command]
    result = subprocess.run(words, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert result.returncode == 0, result.stderr
    return result
