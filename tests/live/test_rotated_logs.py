"""Rotation loses nothing and repeats nothing, whether or not tailrace sees it happen."""

import gzip
import os
import shutil
import signal
from pathlib import Path

import pytest
from live_support import (
    ABSENCES,
    MISHAPS,
    ROTATIONS,
    Pipeline,
    copy_and_cut,
    gzip_away,
    mishap,
    open_files,
    rename,
    restore,
    wait_for_pause,
)
from support.files import append, compress, landed, write
from support.records import numbered

LOG = "logs/app.log"
BANNER = "".join(f"banner {n:056}\n" for n in range(128))

each_absence = pytest.mark.parametrize("absence", ABSENCES)
each_rotation = pytest.mark.parametrize("rotate", ROTATIONS.values(), ids=ROTATIONS)


def follow(tailrace, first, arguments=LOG, **options):
    write(LOG, first)
    pipeline = Pipeline(tailrace, arguments, **options)
    pipeline.expect(first)
    return pipeline


@each_absence
@each_rotation
@pytest.mark.parametrize("inputs", [LOG, "logs"])
def test_every_generation_is_read_oldest_first(tailrace, absence, rotate, inputs):
    pipeline = follow(tailrace, numbered(0, 100), inputs)
    with pipeline.absent(absence):
        for start in (100, 1100, 2100):
            append(LOG, numbered(start, start + 1000))
            rotate(LOG)
        append(LOG, numbered(3100, 6000))
    pipeline.finish(numbered(0, 6000))


@each_rotation
def test_single_runs_follow_rotation_too(tailrace, rotate):
    write(LOG, "")
    for start in range(0, 900, 300):
        append(LOG, numbered(start, start + 100))
        rotate(LOG)
        append(LOG, numbered(start + 100, start + 300))
        if start == 0:
            assert tailrace.run("logs -o out/{id}.log").notices == []
    assert tailrace.run("logs -o out/{id}.log").notices == []
    assert landed() == numbered(0, 900)


@each_absence
@pytest.mark.parametrize("name", ["app.log.1", "app.log-20270102", "anything"])
def test_late_lines_to_the_old_descriptor_land(tailrace, absence, name):
    pipeline = follow(tailrace, "first\n")
    with open(LOG, "a", buffering=1) as old:
        with pipeline.absent(absence):
            rename(LOG, f"logs/{name}")
            old.write("late\n")
            append(LOG, "new\n")
        pipeline.expect("first\nlate\nnew\n")
        with pipeline.absent(absence):
            old.write("later\n")
    pipeline.finish("first\nlate\nnew\nlater\n")


@each_absence
def test_a_cut_is_noticed_although_the_file_has_grown_past_the_position(tailrace, absence):
    pipeline = follow(tailrace, numbered(0, 100))
    with pipeline.absent(absence):
        append(LOG, numbered(100, 200))
        copy_and_cut(LOG)
        append(LOG, numbered(200, 500))
    pipeline.finish(numbered(0, 500))


@each_absence
def test_a_file_that_is_rewritten_without_a_copy_is_read_from_its_start_and_reported(tailrace, absence):
    pipeline = follow(tailrace, numbered(0, 100))
    with pipeline.absent(absence):
        write(LOG, numbered(100, 400))
    pipeline.wait_for_notice("with no copy")
    pipeline.finish(numbered(0, 400), notices=["lost"])


@each_absence
@pytest.mark.parametrize("inputs", [LOG, "logs"])
def test_a_copy_waits_until_its_original_is_cut(tailrace, absence, inputs):
    pipeline = follow(tailrace, numbered(0, 100), f"{inputs} marks")
    with pipeline.absent(absence):
        shutil.copyfile(LOG, f"{LOG}.1")
        write("marks/seen.log", "a scan has seen the copy\n")
    pipeline.expect(numbered(0, 100) + "a scan has seen the copy\n")
    with pipeline.absent(absence):
        write(LOG, "new\n")
    pipeline.expect(numbered(0, 100) + "a scan has seen the copy\nnew\n")
    pipeline.stop()
    pipeline.run_once()
    assert landed().count("\n") == 102


@each_absence
def test_a_copy_that_ends_before_the_position_repeats_nothing(tailrace, absence):
    pipeline = follow(tailrace, numbered(0, 2000))
    shutil.copyfile(LOG, f"{LOG}.1")
    append(LOG, numbered(2000, 2100))
    pipeline.expect(numbered(0, 2100))
    with pipeline.absent(absence):
        write(LOG, "new\n")
    pipeline.expect(numbered(0, 2100) + "new\n")
    with pipeline.absent(absence):
        gzip_away(f"{LOG}.1")
        append(LOG, "newer\n")
    pipeline.finish(numbered(0, 2100) + "new\nnewer\n")


def test_a_cut_while_the_first_records_are_on_their_way_repeats_nothing(tailrace):
    """A table's first records are held for a second, to learn its columns."""
    records = [f'{{"n":{n}}}\n' for n in range(20)]
    write("logs/app.jsonl", "".join(records[:10]))
    pipeline = Pipeline(tailrace, "logs", output="-o out/all.csv --in-place")
    pipeline.wait_until(lambda: any("app.jsonl" in name for name in open_files(pipeline.process)))
    write("logs/other.jsonl", "")
    pipeline.wait_until(lambda: any("other.jsonl" in name for name in open_files(pipeline.process)))
    with pipeline.absent("paused"):
        copy_and_cut("logs/app.jsonl")
        append("logs/app.jsonl", "".join(records[10:]))
    pipeline.finish("n\n" + numbered(0, 20))


def test_a_cut_just_before_the_first_read_keeps_the_order(tailrace):
    pipeline = follow(tailrace, "", env=MISHAPS)
    pipeline.wait_until(lambda: any(LOG in name for name in open_files(pipeline.process)))
    mishap("stop-at-read")
    append(LOG, numbered(0, 100))
    wait_for_pause(pipeline.process)
    copy_and_cut(LOG)
    append(LOG, numbered(100, 200))
    pipeline.process.signal(signal.SIGCONT)
    pipeline.finish(numbered(0, 200))


def test_a_cut_in_the_middle_of_a_single_run_tears_no_line(tailrace):
    text = "".join(f"{n:0999}\n" for n in range(400))
    write(LOG, text)
    run = tailrace.start(f"{LOG} -o out/all.log --in-place --rate 400", env={"TAILRACE_BLOCK_SIZE": "4096"})
    run.wait_until(landed)
    copy_and_cut(LOG)
    run.finish()
    assert text.startswith(landed())
    tailrace.run(f"{LOG} -o out/all.log --in-place")
    assert landed() == text


@each_absence
def test_the_hole_under_a_writer_without_append_is_skipped_and_counted(tailrace, absence):
    pipeline = follow(tailrace, numbered(0, 10))
    with pipeline.absent(absence), open(LOG, "r+b", buffering=0) as writer:
        writer.seek(1 << 30)
        copy_and_cut(LOG)
        writer.write(numbered(10, 20).encode())
    pipeline.expect(numbered(0, 20))
    with pipeline.absent("stopped"):
        append(LOG, numbered(20, 30))
    pipeline.finish(numbered(0, 30), notices=[f"{1 << 30} NULs"])


@each_absence
def test_files_that_begin_alike_are_different_files(tailrace, absence):
    pipeline = follow(tailrace, BANNER, "logs")
    with pipeline.absent(absence):
        write("logs/other.log", BANNER)
    pipeline.expect(BANNER * 2)
    with pipeline.absent(absence):
        append(LOG, "one\n")
        append("logs/other.log", "other\n")
    pipeline.finish(BANNER * 2 + "one\nother\n", ordered=False)


@each_absence
@each_rotation
def test_a_successor_with_the_same_banner_is_read_in_full(tailrace, absence, rotate):
    pipeline = follow(tailrace, BANNER + "old\n")
    with pipeline.absent(absence):
        append(LOG, "unread\n")
        rotate(LOG)
        append(LOG, BANNER + "a newer and longer line\n")
    pipeline.finish(BANNER + "old\nunread\n" + BANNER + "a newer and longer line\n")


@each_absence
def test_a_file_that_is_deleted_and_made_anew_is_read_from_its_start(tailrace, absence):
    pipeline = follow(tailrace, numbered(0, 100))
    with pipeline.absent(absence):
        os.unlink(LOG)
        write(LOG, numbered(100, 400))
    pipeline.finish(numbered(0, 400), notices=["is gone"] if absence in ("stopped", "killed") else [])


@each_absence
def test_a_last_line_without_its_newline_ends_with_its_generation(tailrace, absence):
    pipeline = follow(tailrace, "a\n", live="--follow --settle 100ms")
    expected = "a\n"
    for last in "bc":
        with pipeline.absent(absence):
            append(LOG, last)
            rename(LOG)
        expected += f"{last}\n"
        pipeline.expect(expected)
    append(LOG, "d\n")
    pipeline.finish("a\nb\nc\nd\n")


@each_absence
def test_a_link_is_followed_from_target_to_target(tailrace, absence):
    def link_to(target):
        os.symlink(f"../pods/{target}", "containers/.new")
        os.rename("containers/.new", "containers/x.log")

    write("pods/0.log", "a\n")
    os.mkdir("containers")
    link_to("0.log")
    pipeline = Pipeline(tailrace, "'containers/*.log'")
    pipeline.expect("a\n")
    with pipeline.absent(absence):
        append("pods/0.log", "b\n")
        rename("pods/0.log", "pods/0.log.20270102-030405")
        append("pods/0.log", "c\n")
    pipeline.expect("a\nb\nc\n")
    with pipeline.absent(absence):
        os.unlink("containers/x.log")
        link_to("0.log")
        append("pods/0.log", "d\n")
    pipeline.expect("a\nb\nc\nd\n")
    with pipeline.absent(absence):
        append("pods/0.log", "e\n")
        write("pods/1.log", "f\n")
        link_to("1.log")
    pipeline.finish("a\nb\nc\nd\ne\nf\n")


@pytest.mark.parametrize("absence", ["stopped", "killed"])
@pytest.mark.parametrize("change", [lambda: mishap("other-device"), lambda: restore("logs")], ids=["device", "restore"])
def test_reading_goes_on_when_the_files_have_new_identities(tailrace, absence, change):
    write(f"{LOG}.3.gz", compress("gz", "before the first start\n"))
    write(f"{LOG}.2", "before it too\n")
    pipeline = follow(tailrace, numbered(0, 100), env=MISHAPS)
    gzip_away(rename(LOG))
    append(LOG, numbered(100, 200))
    rename(LOG)
    append(LOG, numbered(200, 300))
    pipeline.expect(numbered(0, 300))
    with pipeline.absent(absence):
        append(LOG, numbered(300, 400))
        change()
    pipeline.finish(numbered(0, 400))


@pytest.mark.parametrize("lie", ["short-size", "short-read", "zeros"])
def test_a_stale_answer_is_not_taken_for_a_cut_or_for_data(tailrace, lie):
    pipeline = follow(tailrace, numbered(0, 2000), "logs", env=MISHAPS)
    with pipeline.absent("paused"):
        switch = mishap(lie)
        append(LOG, numbered(2000, 2100))
        write("logs/makes-a-scan.log", "")
    pipeline.expect(numbered(0, 2100))
    assert switch.exists() == (lie == "short-size")
    switch.unlink(missing_ok=True)
    append(LOG, numbered(2100, 2200))
    pipeline.finish(numbered(0, 2200))


@each_absence
@pytest.mark.parametrize("extension", ["gz", "zst"])
def test_only_the_unread_rest_comes_from_a_compressed_generation(tailrace, absence, extension):
    pipeline = follow(tailrace, numbered(0, 600), "'logs/app.log*'")
    with pipeline.absent(absence):
        append(LOG, numbered(600, 1000))
        rotated = rename(LOG)
        write(f"{rotated}.{extension}", compress(extension, rotated.read_bytes()))
        rotated.unlink()
        append(LOG, "new\n")
    pipeline.finish(numbered(0, 1000) + "new\n")


@each_absence
def test_a_generation_is_read_once_while_it_is_slowly_compressed(tailrace, absence):
    pipeline = follow(tailrace, numbered(0, 5000), "logs")
    rotated = rename(LOG)
    packed = gzip.compress(rotated.read_bytes())
    with open(f"{rotated}.gz", "wb", buffering=0) as writer:
        for n, piece in enumerate([packed[:1], packed[1:12], packed[12:3000], packed[3000:]]):
            with pipeline.absent(absence):
                writer.write(piece)
                write(f"logs/{n}.log", f"{5000 + n}\n")
            pipeline.expect(numbered(0, 5001 + n))
    rotated.unlink()
    append(LOG, "5004\n")
    pipeline.finish(numbered(0, 5005))


def test_a_generation_that_goes_in_the_middle_of_a_scan_is_not_read_again(tailrace):
    pipeline = follow(tailrace, numbered(0, 100), "logs", env=MISHAPS)
    pipeline.stop()
    rotated = rename(LOG)
    write(f"{rotated}.gz", compress("gz", rotated.read_bytes()))
    with pipeline.caught_at("open-app.log.1.gz"):
        rotated.unlink()
        append(LOG, "100\n")
    pipeline.finish(numbered(0, 101))


@each_rotation
def test_no_loss_is_reported_of_a_file_that_was_rotated_before_its_first_line_ended(tailrace, rotate):
    write(LOG, "half")
    write("logs/other.log", "other\n")
    pipeline = Pipeline(tailrace, "logs")
    pipeline.expect("other\n")
    with pipeline.absent("stopped"):
        append(LOG, " a line\n")
        rotate(LOG)
        append(LOG, "new\n")
    pipeline.finish("other\nhalf a line\nnew\n")


@pytest.mark.parametrize("absence", ["running", "stopped"])
def test_a_copy_is_known_in_any_encoding(tailrace, absence):
    write(LOG, "é\n".encode("utf-16-le"))
    pipeline = Pipeline(tailrace, "logs --input-encoding UTF-16LE")
    pipeline.expect("é\n")
    with pipeline.absent(absence):
        shutil.copyfile(LOG, f"{LOG}.1")
        write("logs/other.log", "seen\n".encode("utf-16-le"))
    pipeline.expect("é\nseen\n")
    write(LOG, "new\n".encode("utf-16-le"))
    pipeline.finish("é\nseen\nnew\n")


def test_an_empty_generation_that_has_expired_does_not_disturb_the_order(tailrace):
    os.utime(write(f"{LOG}.1.gz", compress("gz", "")), (1, 1))
    pipeline = follow(tailrace, "a\n", "logs")
    with pipeline.absent("stopped"):
        os.unlink(f"{LOG}.1.gz")
        for line in "bc":
            append(LOG, f"{line}\n")
            gzip_away(rename(LOG))
    pipeline.finish("a\nb\nc\n")


def test_generations_from_before_the_first_start_are_not_input(tailrace):
    write(f"{LOG}.1", "old\n")
    write(f"{LOG}.2.gz", compress("gz", "older\n"))
    pipeline = follow(tailrace, "a\n")
    rename(LOG)
    gzip_away(f"{LOG}.2")
    append(LOG, "b\n")
    pipeline.finish("a\nb\n")


def test_unread_bytes_that_are_gone_are_reported(tailrace):
    write(LOG, numbered(0, 1000))
    pipeline = Pipeline(tailrace, "logs --rate 100")
    pipeline.wait_until(landed)
    with pipeline.absent("stopped"):
        lost = Path(LOG).stat().st_size - len(landed())
        os.unlink(LOG)
    pipeline.wait_for_notice(f"at least {lost} bytes after its line {landed().count(chr(10))} are lost")


@each_absence
@pytest.mark.parametrize("inputs", [LOG, "logs"])
@pytest.mark.parametrize("rotate", [copy_and_cut, lambda log, to: gzip_away(rename(log, to))], ids=["cut", "gzip"])
@pytest.mark.parametrize("stamps", [(".2", ".1"), ("-2027-01-02-9", "-2027-01-02-10")], ids=["number", "date"])
def test_a_stamp_may_stand_before_the_extension(tailrace, absence, inputs, rotate, stamps):
    pipeline = follow(tailrace, numbered(0, 100), inputs)
    with pipeline.absent(absence):
        for start, stamp in zip((100, 200), stamps, strict=True):
            append(LOG, numbered(start, start + 100))
            rotate(LOG, f"logs/app{stamp}.log")
        append(LOG, numbered(300, 400))
    pipeline.finish(numbered(0, 400))


def test_the_kubelets_unfinished_compression_is_not_input(tailrace):
    pipeline = follow(tailrace, numbered(0, 100), "logs")
    rotated = rename(LOG, f"{LOG}.20270102-101010")
    write(f"{rotated}.tmp", compress("gz", numbered(0, 100)))
    write("logs/other.log", "other\n")
    pipeline.expect(numbered(0, 100) + "other\n")
    os.rename(f"{rotated}.tmp", f"{rotated}.gz")
    rotated.unlink()
    append(LOG, "new\n")
    pipeline.finish(numbered(0, 100) + "other\nnew\n")


def test_a_log_that_was_rotated_out_of_sight_is_reported(tailrace):
    command = f"{LOG} -o out/{{id}}.log"
    write(LOG, numbered(0, 100))
    tailrace.run(command)
    append(LOG, numbered(100, 150))
    rename(LOG, "elsewhere.log")
    append(LOG, "new\n")
    assert "anything after its line 100 is lost" in tailrace.run(command).notices[0]
    assert landed() == numbered(0, 100) + "new\n"
