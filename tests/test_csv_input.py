"""CSV as people save it."""

import pytest
from support.files import original, parse_jsonl, read, rejects, write

PEOPLE = [{"name": "Ann", "city": "Oslo"}, {"name": "Bo", "city": "Rome"}]

SPELLINGS = {
    "CRLF": "name,city\r\nAnn,Oslo\r\nBo,Rome\r\n",
    "CR": "name,city\rAnn,Oslo\rBo,Rome\r",
    "mixed line ends": "name,city\r\nAnn,Oslo\rBo,Rome\n",
    "no final newline": "name,city\nAnn,Oslo\nBo,Rome",
    "byte-order mark and quotes": '\ufeff"name","city"\r\n"Ann","Oslo"\r\n"Bo","Rome"',
    "semicolons": "name;city\nAnn;Oslo\nBo;Rome\n",
    "tabs": "name\tcity\nAnn\tOslo\nBo\tRome\n",
    "pipes": "name|city\nAnn|Oslo\nBo|Rome\n",
    "separator line": "sep=;\r\nname;city\r\nAnn;Oslo\r\nBo;Rome\r\n",
    "blank rows": "\n,\nname,city\n\nAnn,Oslo\n , \n,,,\nBo,Rome\n\n,\n",
    "space after separators": 'name, city\nAnn, Oslo\nBo, "Rome"\n',
    "spaces around names": " name ,city \nAnn,Oslo\nBo,Rome\n",
    "empty last column": "name,city,\nAnn,Oslo,\nBo,Rome,\n",
    "space after a closing quote": 'name,city\n"Ann" ,Oslo\nBo,"Rome" \n',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_it_reads_like_a_clean_file(tailrace, spelling):
    result = tailrace.convert(SPELLINGS[spelling], "csv", "jsonl")
    assert parse_jsonl(result.stdout) == PEOPLE
    assert result.notices == []


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_pipe_reads_like_a_file(tailrace, spelling):
    result = tailrace.run("--input-format csv -o - --format jsonl", pipe=SPELLINGS[spelling])
    assert parse_jsonl(result.stdout) == PEOPLE


def test_decimal_commas_do_not_hide_the_semicolons(tailrace):
    result = tailrace.convert("item;price, net\ntea;1,50\nrye;2,25\nfig;3\n", "csv", "jsonl")
    assert [record["price, net"] for record in parse_jsonl(result.stdout)] == ["1,50", "2,25", "3"]


def test_spaces_in_cells_are_kept(tailrace):
    assert parse_jsonl(tailrace.convert("a,b\n x , y \n", "csv", "jsonl").stdout) == [{"a": " x ", "b": " y "}]


def test_a_quote_inside_a_plain_cell_is_text(tailrace):
    result = tailrace.convert('a,b\n5" disk,x\n"Moby Dick" by Melville,y"\nz,z\n', "csv", "jsonl")
    assert parse_jsonl(result.stdout) == [
        {"a": '5" disk', "b": "x"},
        {"a": '"Moby Dick" by Melville', "b": 'y"'},
        {"a": "z", "b": "z"},
    ]


def test_names_match_in_another_letter_case(tailrace):
    write("in.csv", "Name,CITY,Secret\nAnn,Oslo,x\n")
    assert tailrace.run("in.csv -o out/{.city}.csv --fields name").notices == []
    assert read("out/Oslo.csv") == b"name\nAnn\n"
    assert tailrace.run("in.csv -o - --drop secret").stdout == b"Name,CITY\nAnn,Oslo\n"


def test_an_exact_name_wins_over_another_letter_case(tailrace):
    assert tailrace.convert("ID,id\n1,2\n", "csv", "csv", "--fields id").stdout == b"id\n2\n"
    assert tailrace.convert("ID,id\n1,2\n", "csv", "csv").stdout == b"ID,id\n1,2\n"


def test_each_file_has_its_own_header_and_dialect(tailrace):
    write("in/1.csv", "name,city\nAnn,Oslo\n")
    write("in/2.csv", "City;Name\r\nRome;Bo\r\n")
    assert tailrace.run("in -o -").stdout == b"name,city\nAnn,Oslo\nBo,Rome\n"


def test_a_column_without_a_name_is_numbered(tailrace):
    assert tailrace.convert(",a,b,,c\n1,2,3,4,5\n", "csv", "csv").stdout == b"column1,a,b,column4,c\n1,2,3,4,5\n"


def test_a_header_alone_is_no_record(tailrace):
    write("in.csv", "a,b\n")
    assert tailrace.run("in.csv -o out/{id}.csv").counts == (0, 0, 0)


@pytest.mark.parametrize(
    ("row", "word"), [("1,2,3", "more cells"), ("1", "fewer cells"), ('"a,b"c,2', "closing quote")]
)
def test_a_row_that_does_not_fit_is_rejected_alone(tailrace, row, word):
    write("in.csv", f'a,b\r\n"x\r\ny",1\r\n{row}\r\nz,2\r\n')
    tailrace.run("in.csv -o out/all.csv", status=3)
    assert read("out/all.csv") == b'a,b\n"x\r\ny",1\nz,2\n'
    (reject,) = rejects()
    assert (reject["line"], reject["offset"], reject["original"]) == (4, 15, row)
    assert word in reject["reason"]


def test_an_unclosed_quote_loses_nothing(tailrace):
    write("in.csv", 'a,b\n1,2\n3,"open\n5,6')
    assert tailrace.run("in.csv -o out/all.csv", status=3).says("in.csv:3", "never closed")
    assert read("out/all.csv") == b"a,b\n1,2\n"
    assert [original(reject) for reject in rejects()] == [b'3,"open\n5,6']


@pytest.mark.parametrize(
    ("data", "word"),
    [
        ("Sales report\nname,city,age\nAnn,Oslo,1\nBo,Rome,2\n", "title"),
        ("Sales report,,\nname,city,age\nAnn,Oslo,1\nBo,Rome,2\n", "title"),
        ("Sales report\n\nname;city;age\nAnn;Oslo;1\nBo;Rome;2\n", "title"),
        ("a,b,a\n1,2,3\n", "twice"),
    ],
)
def test_a_false_header_refuses_the_file_with_one_message(tailrace, data, word):
    result = tailrace.convert(data, "csv", "jsonl", status=1)
    assert result.stdout == b""
    assert sum(word in notice and "in.csv" in notice for notice in result.notices) == 1
