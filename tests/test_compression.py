"""gzip and zstd, in and out."""

import zlib
from pathlib import Path

import pytest
from support.files import append, compress, landed, pipe_through, published, read, rejects, write
from support.records import numbered

CODECS = {"gz": "gzip", "zst": "zstd"}
LINES = numbered(0, 200_000)

each_codec = pytest.mark.parametrize("codec", CODECS)


@pytest.mark.parametrize(("codec", "level"), [("gz", 1), ("gz", 3), ("gz", 4), ("zst", 1), ("zst", 7)])
def test_stock_tools_read_the_output(tailrace, codec, level):
    write("in.log", LINES)
    tailrace.run(f"in.log -o out.log.{codec} --level {level}")
    stored = Path(f"out.log.{codec}").read_bytes()
    assert pipe_through([CODECS[codec], "-d"], stored).decode() == LINES
    assert len(stored) < len(LINES) / 2


def test_a_gzip_file_is_one_member(tailrace):
    write("in.log", LINES)
    member = zlib.decompressobj(wbits=31)
    assert member.decompress(tailrace.run("in.log -o - --compress gzip").stdout).decode() == LINES
    assert (member.eof, member.unused_data) == (True, b"")


def test_the_option_wins_over_the_extension(tailrace):
    write("in.log", "a\n")
    tailrace.run("in.log -o plain.log.gz --compress none")
    tailrace.run("in.log -o packed.log --compress zstd")
    assert Path("plain.log.gz").read_bytes() == pipe_through(["zstd", "-d"], read("packed.log")) == b"a\n"


@each_codec
def test_input_is_known_by_its_first_bytes(tailrace, codec):
    write("packed.log", compress(codec, LINES))
    write(f"plain.log.{codec}", "plain\n")
    assert tailrace.run(f"packed.log plain.log.{codec} -o -").stdout.decode() == LINES + "plain\n"
    assert tailrace.run("-o -", pipe=compress(codec, LINES)).stdout.decode() == LINES


@each_codec
def test_a_record_may_span_members(tailrace, codec):
    write("in.log", b"".join(compress(codec, piece) for piece in ["a\nb", "", "c\n", "d"]))
    assert tailrace.run("in.log -o -").stdout == b"a\nbc\nd\n"


@pytest.mark.parametrize(
    ("flags", "fields"),
    [(8, b"name\0"), (4, b"\x06\0BC\x02\0\x10\0"), (24, b"name\0comment\0")],
    ids=["name", "extra", "comment"],
)
def test_a_gzip_header_may_have_optional_fields(tailrace, flags, fields):
    plain = compress("gz", "a\n")
    write("in.log.gz", (plain[:3] + bytes([flags]) + plain[4:10] + fields + plain[10:]) * 5000)
    assert tailrace.run("in.log.gz -o -").stdout == b"a\n" * 5000


def test_padding_and_skippable_frames_are_passed_over(tailrace):
    write("a.log", compress("gz", "a\n") + bytes(512))
    write("b.log", b"\x50\x2a\x4d\x18\x03\0\0\0xyz" + compress("zst", "b\n"))
    assert tailrace.run("a.log b.log -o -").stdout == b"a\nb\n"


@each_codec
def test_an_appended_member_is_all_that_a_second_run_lands(tailrace, codec):
    for start in (0, 5000):
        append(f"in.log.{codec}", compress(codec, numbered(start, start + 5000)))
        assert tailrace.run(f"in.log.{codec} -o out/{{id}}.log").written == 5000
    assert landed() == numbered(0, 10_000)


@each_codec
def test_a_file_that_stops_short_is_finished_once_it_is_whole(tailrace, codec):
    packed = compress(codec, LINES)
    write("in.log", packed[: len(packed) * 2 // 3])
    for _ in range(2):
        assert tailrace.run("in.log -o out/{id}.log", status=1).says("in.log", "stops short")
        assert LINES.startswith(landed())
    write("in.log", packed)
    tailrace.run("in.log -o out/{id}.log")
    assert landed() == LINES
    assert rejects() == []


@each_codec
def test_a_damaged_file_is_reported_and_the_others_land(tailrace, codec):
    packed = bytearray(compress(codec, numbered(0, 1000)))
    packed[len(packed) // 2] ^= 0x55
    write("in/a.log", bytes(packed))
    write("in/b.log", "b\n")
    assert tailrace.run("in -o out/{id}.log", status=1).says("in/a.log", CODECS[codec])
    assert landed() == "b\n"
    assert tailrace.run("in -o converted/all.log", status=1).says("in/a.log")
    assert published("converted") == []


@each_codec
def test_junk_after_the_last_member_is_reported(tailrace, codec):
    write("in.log", compress(codec, "a\n") + b"this was appended by mistake\n")
    assert tailrace.run("in.log -o out/{id}.log", status=1).says("in.log", CODECS[codec])
