"""The formats xml and dataflow-xml."""

import json
import os
import random
import subprocess
import time
from pathlib import Path
from xml.dom import minidom
from xml.etree import ElementTree

import pytest

TAILRACE = Path(os.environ.get("TAILRACE_BUILD", "build")).resolve() / "tailrace"
SAMPLES = Path(os.environ.get("TAILRACE_SAMPLES", "../shared/samples"))
WAYS = [("1", "1", "portable"), ("3", "61", "avx2"), ("2", "700", ""), ("2", "", "")]


def run(*arguments, status=0, **env):
    done = subprocess.run([TAILRACE, "run", *arguments], capture_output=True, env=os.environ | env)
    assert status is None or done.returncode == status, done.stderr
    return done


def lines(data):
    return [json.loads(line) for line in data.split(b"\n") if line.startswith(b"{")]


@pytest.fixture
def convert(tmp_path):
    """Converts a document, or a list of records, in several ways, which must all give the same."""

    def convert(data, *options, to="jsonl", status=0):
        path = tmp_path / ("in.jsonl" if isinstance(data, list) else "in.xml")
        data = "".join(json.dumps(record) + "\n" for record in data) if isinstance(data, list) else data
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        arguments = [path, "-o", "-", "--format", to, *options]
        results = [
            run(*arguments, "--threads", threads, status=status, TAILRACE_BLOCK_SIZE=size, TAILRACE_SIMD=simd)
            for threads, size, simd in WAYS
        ]
        for done in results:
            assert (done.returncode, done.stdout) == (results[0].returncode, results[0].stdout)
            assert lines(done.stderr) == lines(results[0].stderr)
        return results[0]

    return convert


def some_text(rng):
    return "".join(rng.choices(["a", " ", "<item>", "</item>", "]]>", *"&\"'\r\n\t\\é→😀"], k=rng.choice([0, 2, 40])))


def some_element(rng, depth=0):
    """A value that XML gives back as it was."""
    if depth > 0 and rng.random() < depth * 0.4:
        return some_text(rng)
    element = {f"@{name}": some_text(rng) for name in rng.sample(["id", "item"], rng.randrange(3))}
    for name in rng.sample(["item", "items", "records", "größe", "名前"], rng.randint(1, 3)):
        values = [some_element(rng, depth + 1) for _ in range(rng.choice([1, 1, 3]))]
        element[name] = values if len(values) > 1 else values[0]
    return element


def some_records(seed, count):
    rng = random.Random(seed)
    return [some_element(rng) for _ in range(count)]


def as_python_reads(element):
    fields = {f"@{name}": value for name, value in element.attrib.items()}
    for name in dict.fromkeys(child.tag for child in element):
        values = [as_python_reads(child) for child in element if child.tag == name]
        fields[name] = values if len(values) > 1 else values[0]
    return fields or element.text or ""


@pytest.mark.parametrize("layout", ["xml", "dataflow-xml"])
@pytest.mark.parametrize("seed", range(3))
def test_round_trip(convert, layout, seed):
    records = some_records(seed, 80)
    document = convert(records, "--xml-record", "item", to=layout).stdout
    assert [as_python_reads(child) for child in ElementTree.fromstring(document)] == records
    assert lines(convert(document).stdout) == records
    assert convert(document, "--xml-record", "item", to=layout).stdout == document


@pytest.mark.parametrize(
    ("element", "record"),
    [
        ("<i/>", {}),
        ("<i>007</i>", {"#text": "007"}),
        ("<i a='1>'> </i>", {"@a": "1>", "#text": " "}),
        ("<i>\n <a>1</a>\n <b/>\n <a k='v'>2</a>\n</i>", {"a": ["1", {"@k": "v", "#text": "2"}], "b": ""}),
        ("<i><a><![CDATA[</i><i>]]]>&lt;&#x41;</a><!-- </i> --><?p </i> ?></i >", {"a": "</i><i>]<A"}),
        ("<i>note<a>1</a></i>", {"#text": "note", "a": "1"}),
        ("<i><p>a <b>x</b> <b>y</b>!</p></i>", {"p": {"#content": ["a ", {"b": "x"}, " ", {"b": "y"}, "!"]}}),
        ("<other><i/></other>", {"#name": "other", "i": ""}),
        ("<i><n:a n:b='1'/></i>", {"n:a": {"@n:b": "1"}, "@xmlns:n": "urn:n"}),
    ],
)
def test_fields(convert, element, record):
    document = f"<r xmlns:m='urn:m' xmlns:n='urn:n'><!-- <i> --><i/><?p <i>?>{element}</r>"
    assert lines(convert(document).stdout) == [{}, record]
    rewritten = convert(document, to="xml").stdout
    ElementTree.fromstring(rewritten)
    assert lines(convert(rewritten).stdout) == [{}, record]


def test_a_named_element_at_any_depth(convert):
    document = "<r><head t='>'>x<![CDATA[<i>]]></head><g><i n='1'/><r><i n='2'><i/></i></r></g><in/><i n='3'/></r>"
    assert lines(convert(document, "--xml-record", "i").stdout) == [{"@n": "1"}, {"@n": "2", "i": ""}, {"@n": "3"}]
    assert b"no element has the name" in convert(document, "--xml-record", "I", status=1).stderr


def test_records_without_a_root(convert):
    document = "<i><a>1</a></i>\n<i><a>2</a></i>\n"
    assert lines(convert(document, "--xml-record", "i").stdout) == [{"a": "1"}, {"a": "2"}]
    assert b"--xml-record" in convert(document, status=3).stderr
    assert lines(convert("<?xml version='1.0'?><r><i a='1'/></r>\n" * 2).stdout) == [{"@a": "1"}] * 2


def test_an_element_as_text(convert):
    element = '<i a="&amp;">\n <b/><!--c--></i>'
    assert lines(convert(f"<r>{element}</r>", "--as-text").stdout) == [{"message": element}]


def test_an_attribute_may_be_asked_for_without_its_sign(convert):
    document = "<r><i id='1'><a><b>x</b></a></i><i id='2'><id>3</id></i></r>"
    assert convert(document, "--fields", "id,a.b", to="csv").stdout == b"id,a.b\n1,x\n3,\n"


def test_a_late_key_widens_the_table(convert):
    document = "<r>" + "<i a='1'/>" * 5000 + "<i><b>2</b></i></r>"
    assert convert(document, to="csv").stdout == b"@a,b\n" + b"1,\n" * 5000 + b",2\n"


BAD = ["<i><a>1</b></i>", "<i><a></i>", "<i></a></i>", "<i>a & b</i>", "<i>a < b</i>", "<i a=1/>", "<i a='1' a='2'/>"]
BAD += ["<i a='1/>", "<i><a>1</a>", "<i>&nbsp;</i>", "<i>\x01</i>", "text", "</i>", "<![CDATA[x]]>"]


@pytest.mark.parametrize("bad", [*BAD, pytest.param("<i>" + "<a>" * 300 + "</a>" * 300 + "</i>", id="deep")])
def test_a_malformed_record_is_rejected_alone(convert, bad):
    done = convert(f"<r><i n='1'/>\n{bad}\n<i n='2'/>{bad}</r>", status=3)
    assert lines(done.stdout) == [{"@n": "1"}, {"@n": "2"}]
    assert [(reject["line"], reject["original"]) for reject in lines(done.stderr)] == [(2, bad), (3, bad)]


@pytest.mark.parametrize("bad", ["<i><a>1</a>", "<i><!--" + "</i>" * 99 + "--></i>", "<!--" + "<i/>" * 99 + "-->"])
def test_the_size_limit_costs_only_one_record(convert, bad):
    done = convert("<r><i n='1'/>" + bad + "<i n='1'/>" * 50 + "</r>", "--max-record", "100", status=3)
    assert lines(done.stdout) == [{"@n": "1"}] * 51
    assert len(lines(done.stderr)) == 1


def test_many_unclosed_records_are_one_reject(convert):
    assert len(lines(convert("<r>" + "<i a='1'>\n" * 5000 + "</r>", status=3).stderr)) == 1


@pytest.mark.parametrize("options", [[], ["--xml-record", "item"]])
def test_damage_gives_the_same_result_in_blocks_of_any_size(convert, options):
    rng = random.Random(len(options))
    sound = convert(some_records(9, 12), "--xml-record", "item", to="xml").stdout.decode()
    for _ in range(int(os.environ.get("TAILRACE_ROUNDS", "10"))):
        text = list(sound)
        for _ in range(rng.choice([1, 3, 20])):
            text[rng.randrange(len(text))] = rng.choice(
                [*"<>\"'/&", "", "<item>", "</item>", "<!--", "-->", "<?", "<!"]
            )
        lines(convert("".join(text), *options, status=None).stdout)


@pytest.mark.parametrize(("text", "cause"), [("<r><i/><i>", b"not closed"), ("a,b\n", b"not XML"), ("<r", b"ends")])
def test_what_is_no_document_is_reported(convert, text, cause):
    assert cause in convert(text, status=1).stderr


def test_the_doctype_gives_entities_and_defaults(convert):
    doctype = "<!DOCTYPE r SYSTEM 'r.dtd' [<!-- ] ' --><!ENTITY e '<b>]></b>'><!ATTLIST i k CDATA 'v'>]>"
    done = convert(f"{doctype}<r><i>&e;</i><i a='&unknown;'/></r>", status=3)
    assert lines(done.stdout) == [{"@k": "v", "b": "]>"}]


def test_entities_reach_nothing_and_stay_small(convert, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    entities = f"<!ENTITY out SYSTEM '{tmp_path}/other.txt'><!ENTITY e0 '{'x' * 1000}'>"
    entities += "".join(f"<!ENTITY e{i + 1} '{f'&e{i};' * 10}'>" for i in range(9))
    records = "<i>&out;</i><i>&e9;</i><i a='&e9;'/>" + "<i>&e2;</i>" * 60
    done = convert(f"<!DOCTYPE r [{entities}]><r>{records}</r>", status=3)
    assert lines(done.stdout) == [{"#text": "x" * 100_000}] * 60
    assert len(lines(done.stderr)) == 3
    assert b"private" not in done.stderr


@pytest.mark.parametrize(("encoding", "word"), [("ISO-8859-1", "größe"), ("windows-1251", "мир"), ("Shift_JIS", "表")])
def test_the_declared_encoding_is_honoured(convert, encoding, word):
    document = f"<?xml version='1.0' encoding='{encoding}'?><r><{word} a='{word}'/></r>".encode(encoding)
    assert lines(convert(document).stdout) == [{"@a": word}]
    assert lines(convert(document, "--xml-record", word, "--as-text").stdout) == [{"message": f"<{word} a='{word}'/>"}]


@pytest.mark.parametrize("encoding", ["UTF-7", "ISO-2022-JP", "no-such"])
def test_other_encodings_are_refused(convert, encoding):
    assert encoding.encode() in convert(f"<?xml version='1.0' encoding='{encoding}'?><r/>", status=1).stderr


def test_any_name_or_value_gives_well_formed_xml_or_a_reject(convert):
    rng = random.Random(3)
    names = [
        "",
        "a",
        "1",
        "a b",
        "a:b",
        ":",
        "p:",
        "p:a",
        "q:a",
        "xml:lang",
        "xmlns",
        "xmlns:p",
        "xmlns:q",
        "xmlns:xml",
    ]
    names += ["<", "é", "·", "ĳ", "😀", "\0", "a" * 70]
    names += [f"@{name}" for name in names] + ["#text", "#content", "#name"]
    scalars = [None, True, 1.5, "", "urn:x", "a b}", "]]>", "<&\"'", "\n"] * 9 + ["\x0b", "\uffff", "\ud800"]

    def value(depth):
        if depth == 0 or rng.random() < 0.6 / depth:
            fields = {rng.choice(names): value(depth + 1) for _ in range(rng.randrange(7))}
            return fields if rng.random() < 0.7 else list(fields.values())
        return rng.choice(scalars)

    done = convert([value(0) for _ in range(1500)], to="dataflow-xml", status=3)
    minidom.parseString(done.stdout)
    assert len(ElementTree.fromstring(done.stdout)) == 1500 - len(lines(done.stderr)) > 1000


def test_the_two_layouts(convert):
    records = [{"name": 'a\r"<', "@k": '"\n', "no": None, "e": "", "qty": [1, 2], "m": {"a b": True}}, {}]
    assert convert(records, to="xml").stdout.decode().split("\n") == [
        '<?xml version="1.0" encoding="UTF-8"?>',
        "<records>",
        '<record k="&quot;&#10;"><name>a&#13;"&lt;</name><e></e><qty>1</qty><qty>2</qty>'
        "<m><a_x0020_b>true</a_x0020_b></m></record>",
        "<record/>",
        "</records>",
        "",
    ]
    assert convert(records, "--xml-root", "root", "--xml-record", "item", to="dataflow-xml").stdout == (
        b'<root>\n\n<item k="&quot;&#10;">\n    <name>a&#13;"&lt;</name>\n    <e></e>\n    <qty>1</qty>\n'
        b"    <qty>2</qty>\n    <m>\n        <a_x0020_b>true</a_x0020_b>\n    </m>\n</item>\n\n<item/>\n\n</root>"
    )


@pytest.mark.parametrize("options", [[], ["--fields", "a,no,b"]])
def test_flat_records_have_the_same_layouts(convert, options):
    records = [{"a": "<\n", "no": None, "b": 1}, {"no": None}, {"a": "\0"}, {"a": "<\n", "b": 1}]
    flat = b"<record><a>&lt;\n</a><b>1</b></record>\n"
    indented = b"\n<record>\n    <a>&lt;\n</a>\n    <b>1</b>\n</record>\n"
    assert flat + b"<record/>\n" + flat in convert(records, *options, to="xml", status=3).stdout
    assert indented + b"\n<record/>\n" + indented in convert(records, *options, to="dataflow-xml", status=3).stdout


@pytest.mark.parametrize("read", ["i", "*"])
def test_renaming_the_records(convert, read):
    done = convert("<r><i a='1'/></r>", "--xml-input-record", read, "--xml-record", "j", "--xml-root", "s", to="xml")
    assert done.stdout.endswith(b'<s>\n<j a="1"/>\n</s>\n')


@pytest.mark.parametrize(
    ("to", "options"),
    [("xml", ["--xml-root", "a b"]), ("xml", ["--xml-input-record", "a"]), ("csv", ["--xml-record", "a"])],
)
def test_wrong_options(convert, to, options):
    assert options[0].encode() in convert([{"a": 1}], *options, to=to, status=2).stderr


def test_a_killed_run_goes_on_and_each_file_is_a_document(tmp_path):
    groups = "".join(f"<g><i n='{i}'>&e;</i></g>\n" for i in range(2000))
    prolog = "<?xml version='1.0' encoding='latin1'?><!DOCTYPE r [<!ENTITY e 'é'>]>"
    (tmp_path / "in.xml").write_text(f"{prolog}<r>{groups}</r>", encoding="latin1")
    arguments = [tmp_path / "in.xml", "-o", tmp_path / "out/{id:03}.xml", "--roll-count", "170", "--xml-record", "i"]
    for _ in range(2):
        with subprocess.Popen([TAILRACE, "run", *arguments, "--rate", "3000", "--commit-interval", "10ms"]) as process:
            time.sleep(0.2)
            process.kill()
    run(*arguments)
    landed = [child for path in sorted(tmp_path.glob("out/*.xml")) for child in ElementTree.parse(path).getroot()]
    assert [(child.get("n"), child.text) for child in landed] == [(str(i), "é") for i in range(2000)]


def test_books(convert):
    if not SAMPLES.exists():
        pytest.skip(f"{SAMPLES} is absent")
    document = (SAMPLES / "real/books.xml").read_bytes()
    records = lines(convert(document).stdout)
    assert len(records) == 12
    assert records == [as_python_reads(book) for book in ElementTree.fromstring(document)]


def test_a_root_that_may_be_the_record_is_not_taken_for_an_empty_file(convert):
    text = '<order id="7"/>'
    assert b"--xml-record order" in convert(text, status=1).stderr
    assert lines(convert(text, "--xml-record", "order").stdout) == [{"@id": "7"}]
    assert convert('<orders xmlns="urn:o"></orders>').stdout == b""
