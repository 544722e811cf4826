"""${NAME} in pipeline files."""

import os

import pytest
from support.files import contents, write


def run(tailrace, text, arguments="", status=0, **env):
    write("in.log", "x\n")
    write("p.yaml", text)
    return tailrace.run(f"-c p.yaml {arguments}", status=status, env=env)


def test_variables_fill_values_and_items(tailrace):
    run(tailrace, 'input: ["${IN}.log"]\noutput: ${OUT}\nroll-count: ${N}\n', IN="in", OUT="out/{id}.log", N="1")
    assert contents() == {"0.log": "x\n"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("$${A}", "${A}"),
        ("$$${A}", "$a"),
        ("$A $$ a$", "$A $$ a$"),
        ("${A}${A}", "aa"),
        ("${A:-b} ${UNSET_HERE:-c} ${EMPTY:-d} [${EMPTY}]", "a c d []"),
        ("${ODD}", "\nfooter: [${A}, '"),
    ],
)
def test_a_value_stays_text(tailrace, written, meant):
    result = run(tailrace, f"input: in.log\noutput: '-'\nheader: {written}\n", A="a", EMPTY="", ODD=meant)
    assert result.stdout.decode() == f"{meant}\nx\n"


def test_braces_in_part_of_a_template_are_no_placeholders(tailrace):
    run(tailrace, "input: in.log\noutput: out/${A}-{id}.log\n", A="{uuid}")
    assert contents() == {"{uuid}-0.log": "x\n"}


@pytest.mark.parametrize(
    ("value", "words"), [("${UNSET_HERE}", "UNSET_HERE is not set"), ("${A", "never closed"), ("${.a}", "$${")]
)
def test_a_mistake_names_its_line(tailrace, value, words):
    assert run(tailrace, f"input: in.log\noutput: out/{value}\n", status=2).says("p.yaml:2", words)
    assert sorted(os.listdir()) == ["in.log", "p.yaml"]


def test_a_flag_stands_in_for_an_unset_variable(tailrace):
    assert run(tailrace, "input: in.log\noutput: ${UNSET_HERE}\n", "-o -").stdout == b"x\n"
