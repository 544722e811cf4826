"""The links of the manual lead somewhere, and its commands run as they are printed.

tests/interop/test_docs_with_servers.py has those for Kafka and S3.
"""

import re
import signal
from pathlib import Path

import pytest
from support.command import REPOSITORY
from support.files import contents, landed, write
from support.pages import first_block, printed, shell
from support.parquet_file import Parquet
from support.storm import Spout

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
# These have tests of their own, which run all of their commands.
TESTED_ELSEWHERE = {"README.md", "docs/following.md", "docs/operating.md", "docs/publishing.md"}


def name_of(page):
    return str(page.relative_to(REPOSITORY))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if "://" not in link and not leads_somewhere(page, link)] == []


EVENT = '{"ts":"2027-01-02T03:04:05Z","service":"web","level":"info","msg":"up","name":"Ines","age":31}\n'
INPUTS = {
    **dict.fromkeys(["events/a.jsonl", "events.jsonl", "logs/a.log", "sample.jsonl"], EVENT),
    "access.log": '192.0.2.1 - Ines [02/Jan/2027:03:04:05 +0000] "GET / HTTP/1.1" 200 5 "-" "curl"\n',
    "app.log": "2027-01-02T03:04:05Z info Ines\n",
    "archive/people.txt": '"Ines",31\n',
    "books.xml": "<books><book><author>Ines</author></book></books>",
    "orders.csv": 'id,price,at,ts,tags\n7,1.5,2027-01-02T03:04:05Z,2027-01-02T03:04:05Z,"[""Ines""]"\n',
}


def is_simple(command):
    """It ends by itself, and needs neither a server nor an earlier command."""
    return not re.search(r"://|--follow|--watch|INPUT|pipeline\.yaml", command)


@pytest.fixture
def inputs(tailrace):
    for name, text in INPUTS.items():
        write(name, text)


COMMANDS = [command for page in PAGES if name_of(page) not in TESTED_ELSEWHERE for command in printed(page)]


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("command", [command for command in COMMANDS if is_simple(command)])
def test_a_command_takes_its_record(command):
    result = shell(command)
    assert "sample.parquet" in result.stdout if " check " in command else "1 written, 0 rejected" in result.stderr


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("page", [name_of(page) for page in PAGES if "import" in name_of(page)])
def test_an_import_runs(page):
    translate, run = printed(page)
    system, file = translate.split()[2:4]
    for name in ["people.jsonl", "orders.jsonl", "orders.log", "inbox/a.txt"]:
        write(name, EVENT)
    write(file, first_block(f"docs/import/{system}.md"))
    shell(f"{translate} && {run}")
    assert "Ines" in landed()


@pytest.mark.usefixtures("inputs")
def test_the_pipeline_file_runs():
    write("pipeline.yaml", first_block("docs/running.md", "yaml"))
    shell(*printed("docs/running.md", "pipeline.yaml"))
    assert "2027-01-02T03:04:05Z,info,up" in contents()["day=2027-01-02/0.csv.zst"]


def follow_until_one_is_open(tailrace, arguments, root):
    run = tailrace.start(arguments)
    run.wait_until(lambda: list(Path(root).glob(".tailrace/*/f*")))
    run.signal(signal.SIGTERM)
    run.finish()


@pytest.mark.usefixtures("inputs")
def test_a_followed_log_becomes_parquet(tailrace):
    (command,) = printed("docs/parquet.md", "--follow")
    follow_until_one_is_open(tailrace, command.removeprefix("tailrace run"), "lake")
    assert Parquet("lake/day=2027-01-02/service=web/part-0.parquet").column("name") == ["Ines"]


@pytest.mark.usefixtures("inputs")
def test_the_pipeline_file_of_the_service_runs(tailrace):
    settings = re.search(r"<<'END'\n(.*?)END", (REPOSITORY / "docs/install.md").read_text(), re.S)[1]
    write("web.yaml", settings.replace("/var/log/nginx/", ""))
    follow_until_one_is_open(tailrace, "-c web.yaml", ".")
    assert landed(*Path().glob("????-??-??")) == INPUTS["access.log"]


def first_tuple(word, declared):
    """The spout's paths are taken from the current folder."""
    (command,) = printed("docs/storm.md", word)
    spout = Spout(command.removeprefix("tailrace spout").replace(" /", " ") + " --settle 50ms", declared)
    try:
        return spout.take(1)[0].values
    finally:
        spout.kill()


def test_the_spouts_emit(tailrace):
    log = write("var/log/app/a.log", "up\n")
    write("data/orders/a.csv", "id,total\n7,1.5\n")
    assert first_tuple("--emit", {"logs": ["a", "b"]}) == ["up", str(log.resolve())]
    assert first_tuple("--fields", {"default": ["id", "total"]}) == ["7", 1.5]
