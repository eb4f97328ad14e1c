"""Lines as users have them, and the options that pick rows and columns."""

import gzip
import lzma
import os
import random
import select
import signal
import subprocess

import pytest
from conftest import WITH_GPU
from jobs import COMMAS, column_of, job, text_of

MEASURE = job("measure")
BOM = b"\xef\xbb\xbf"


def measured(lines):
    return text_of(
        (len(line), sum(place * byte for place, byte in enumerate(line, 1)) % 2**32)
        for line in lines
    )


def random_lines(count, seed=1):
    rng = random.Random(seed)
    return [
        bytes(rng.choices(b"ab, \t\0\xff", k=rng.choice([0, 1, 5, 30, 200]))) for _ in range(count)
    ]


def joined(lines):
    return b"".join(line + b"\n" for line in lines)


def zstd(content):
    """A frame of uncompressed blocks, since Python has no zstd."""
    frame = b"\x28\xb5\x2f\xfd\x00\x38"
    for at in range(0, len(content), 4096):
        block = content[at : at + 4096]
        is_last = at + 4096 >= len(content)
        frame += (len(block) << 3 | is_last).to_bytes(3, "little") + block
    return frame


PACKERS = {"gz": gzip.compress, "xz": lzma.compress, "zst": zstd}


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        pytest.param(b"a\nbc\n", [b"a", b"bc"], id="LF"),
        pytest.param(b"a\r\n\r\nb\rc\nd\r\n", [b"a", b"", b"b\rc", b"d"], id="CRLF"),
        pytest.param(BOM + b"a\n" + BOM + b"b\n", [b"a", BOM + b"b"], id="byte-order mark"),
        pytest.param(BOM, [], id="byte-order mark alone"),
        pytest.param(b"a\nbc", [b"a", b"bc"], id="no final newline"),
        pytest.param(b"\n\na\n\n", [b"", b"", b"a", b""], id="empty lines"),
        pytest.param(b"", [], id="empty"),
        pytest.param(b"abc\0d\n\0\0\0\n\xff\n", [b"abc\0d", b"\0\0\0", b"\xff"], id="any byte"),
    ],
)
def test_each_line_gives_one_row(clyoke, content, lines):
    assert clyoke.run(MEASURE, clyoke.write("in.log", content)) == measured(lines)
    assert clyoke.run(MEASURE, "--chunk", 1, stdin=content, env=WITH_GPU) == measured(lines)


def test_lines_of_a_megabyte_among_short_ones(clyoke):
    lines = [b"x" * 2**20, *random_lines(300), b"yz" * 2**20, b"", b"w" * 2**20]
    expected = measured(lines)
    assert clyoke.run(MEASURE, clyoke.write("in.log", joined(lines)), env=WITH_GPU) == expected
    assert clyoke.run(MEASURE, stdin=joined(lines)) == expected


@pytest.mark.parametrize("chunk", [[], ["--chunk", 1], ["--chunk", 4]])
def test_files_follow_each_other_and_keep_their_own_line_numbers(clyoke, chunk):
    clyoke.write("a.log", b"one\r\ntwo")
    clyoke.write("empty.log", b"")
    clyoke.write("b.log.gz", gzip.compress(BOM + b"three\n\nfive"))
    clyoke.write("k=v", BOM + b"seven\n")
    files = ["a.log", "empty.log", "b.log.gz", "-", "./k=v", "a.log"]
    rows = clyoke.rows(MEASURE, *files, "--columns", "file,line,size,text", *chunk, stdin=b"six")
    assert rows.pop(5)[1:] == ["1", "3", "six"]
    assert rows == [
        ["a.log", "1", "3", "one"],
        ["a.log", "2", "3", "two"],
        ["b.log.gz", "1", "5", "three"],
        ["b.log.gz", "2", "0", ""],
        ["b.log.gz", "3", "4", "five"],
        ["./k=v", "1", "5", "seven"],
        ["a.log", "1", "3", "one"],
        ["a.log", "2", "3", "two"],
    ]


@pytest.mark.parametrize("extension", PACKERS)
def test_archives(clyoke, extension):
    lines = random_lines(3000)
    archive = PACKERS[extension](joined(lines))
    path = clyoke.write(f"in.log.{extension}", archive)
    assert clyoke.run(MEASURE, path, "-", stdin=archive) == 2 * measured(lines)


@pytest.mark.parametrize("extension", PACKERS)
def test_a_cut_off_archive_is_an_error(clyoke, extension):
    archive = PACKERS[extension](joined(random_lines(3000)))
    message = clyoke.error(MEASURE, clyoke.write(f"cut.{extension}", archive[:-3]))
    assert f"cut.{extension}" in message
    assert "cut off" in message


def test_utf16_is_refused(clyoke):
    clyoke.write("wide.log", "one\r\ntwo\r\n".encode("utf-16"))
    message = clyoke.error(MEASURE, "wide.log")
    assert "wide.log" in message
    assert "UTF-16" in message


def test_a_line_over_the_limit_is_refused(clyoke):
    path = clyoke.write("long.log", b"first line\n" * 1000)
    os.truncate(path, 2**26 + 2**20)
    message = clyoke.error(MEASURE, "long.log")
    assert "long.log" in message
    assert "64 MiB" in message


def test_a_fifo(clyoke):
    lines = random_lines(3000)
    os.mkfifo(clyoke.folder / "fifo")
    process = clyoke.start("run", MEASURE, "fifo", "-o", "out.tsv")
    clyoke.write("fifo", joined(lines))
    assert process.wait(120) == 0
    assert (clyoke.folder / "out.tsv").read_bytes() == measured(lines)


@pytest.mark.parametrize("name", [COMMAS, MEASURE], ids=["bare", "job file"])
def test_a_slow_pipe_gets_answers_while_it_is_open(clyoke, name):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with clyoke.start("run", name, "--columns", "line,text", **pipes) as process:
        for sent, answer in [(b"a\n", b"1\ta\n"), (b"b\nhal", b"2\tb\n"), (b"f\n", b"3\thalf\n")]:
            process.stdin.write(sent)
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline() == answer
        assert process.communicate(timeout=60)[0] == b""
    assert process.returncode == 0


def test_a_reader_that_has_had_enough_ends_an_endless_run_quietly(clyoke):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["yes", "a,b,c"], stdout=subprocess.PIPE) as endless:
        process = clyoke.start("run", COMMAS, stdin=endless.stdout, **pipes)
        assert process.stdout.readline() == b"2\n"
        process.stdout.close()
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 128 + signal.SIGPIPE


@pytest.mark.parametrize(
    ("conditions", "keeps"),
    [
        (["n > 20"], lambda n, line: n > 20),
        (["n == 0 || mod(line, 100) == 1"], lambda n, line: n == 0 or line % 100 == 1),
        (["n > 0 || line < 9", "line > 3"], lambda n, line: (n > 0 or line < 9) and line > 3),
        (["n < 0"], lambda n, line: False),
    ],
)
def test_where_keeps_matching_rows(clyoke, conditions, keeps):
    lines = random_lines(1000)
    options = [word for condition in conditions for word in ("--where", condition)]
    output = clyoke.run(COMMAS, "--columns", "line", "--chunk", 50, *options, stdin=joined(lines))
    assert output == column_of(
        number for number, line in enumerate(lines, 1) if keeps(line.count(b","), number)
    )


def test_text_comes_back_byte_for_byte(clyoke):
    content = joined(random_lines(1000))
    assert clyoke.run(COMMAS, "--columns", "text", stdin=content, env=WITH_GPU) == content


def test_a_tab_in_the_text_does_not_shift_later_columns(clyoke):
    assert clyoke.rows(COMMAS, "--columns", "text,n", stdin=b"a\tb,\n") == [[r"a\tb,", "1"]]


def test_header(clyoke):
    assert clyoke.run(MEASURE, "--header", stdin=b"a\n") == b"size\tchecksum\n1\t97\n"
    assert clyoke.run(MEASURE, "--header", "--columns", "checksum, line") == b"checksum\tline\n"


@pytest.mark.parametrize("option", [["--columns", "sise"], ["--where", "sise > 1"]])
def test_an_unknown_column_is_refused_with_those_that_exist(clyoke, option):
    message = clyoke.error(MEASURE, *option)
    assert "'sise'" in message
    assert "size" in message
