"""Kernels on lines see the ids, the neighbours and the spans of the whole input."""

import gzip

import numpy as np
from numpy.testing import assert_array_equal
from one_launch import (
    LINE_STEPS,
    LINES,
    TEXT,
    from_file_and_pipe,
    line_steps,
    numbers,
    streamed,
)

IDS = np.arange(len(LINES))
SIZES = np.array([len(line) for line in LINES])
STARTS = np.cumsum(SIZES + 1) - SIZES - 1


def on_lines(clyoke, body, more=""):
    return clyoke.write(
        "k.cl",
        "#include <clyoke/text.h>\n"
        f"kernel void k(global const uchar* t, global const uint2* t_spans, global long* y{more}) {{\n"
        f"  size_t i = get_global_id(0);\n  {body}\n}}",
    )


def test_every_fourth_line(clyoke):
    kernel = on_lines(
        clyoke, "if (i < count) y[i] = i % 4 == 3 ? t_spans[i].y : 0;", ", uint count"
    )
    assert_array_equal(from_file_and_pipe(clyoke, TEXT, kernel), SIZES * (IDS % 4 == 3))


def test_first_numbers_the_lines_of_a_kernel_that_is_written_for_chunks(clyoke):
    kernel = on_lines(clyoke, "y[i] = 100 * (first + i) + t_spans[i].y;", ", ulong first")
    assert_array_equal(from_file_and_pipe(clyoke, TEXT, kernel), 100 * IDS + SIZES)


def test_neighbouring_lines_across_files_and_archives(clyoke):
    kernel = clyoke.write("k.cl", LINE_STEPS)
    assert_array_equal(from_file_and_pipe(clyoke, TEXT, kernel), line_steps(LINES))
    clyoke.write("a.log", TEXT[: STARTS[370] - 1] if SIZES[369] else TEXT[: STARTS[370]])
    clyoke.write("empty.log", "")
    clyoke.write("b.log.gz", gzip.compress(TEXT[STARTS[370] :]))
    args = ["--columns", "file,line,y,text", "--where", "y % 2 == 0"]
    places = [(b"a.log", i + 1) if i < 370 else (b"b.log.gz", i - 369) for i in IDS]
    assert streamed(clyoke, kernel, "a.log", "empty.log", "b.log.gz", *args) == b"".join(
        b"%s\t%d\t%d\t%s\n" % (*place, y, line)
        for place, y, line in zip(places, line_steps(LINES), LINES)
        if y % 2 == 0
    )
    assert clyoke.run(kernel, "empty.log") == clyoke.run(kernel, stdin=b"") == b""


def test_chunks_of_clyokes_own_choosing_are_numbered_too(clyoke):
    kernel, expected = clyoke.write("k.cl", LINE_STEPS), line_steps(LINES * 300)
    for files, stdin in ([clyoke.write("x.log", TEXT * 300)], b""), ([], TEXT * 300):
        clyoke.run(kernel, *files, "-o", "y.npy", stdin=stdin)
        assert_array_equal(np.load(clyoke.folder / "y.npy"), expected)


def test_the_next_line_and_the_number_of_lines(clyoke):
    kernel = on_lines(clyoke, "if (i < n) y[i] = i + 2 < n ? t_spans[i + 2].y : n;", ", int n")
    assert_array_equal(from_file_and_pipe(clyoke, TEXT, kernel), [*SIZES[2:], 1009, 1009])


def test_a_kernel_on_the_text_header_streams(clyoke):
    body = """Text rest = text_trim(text_field(text_line(t, t_spans, i), ',', 1));
      y[i] = 100 * text_next_word(&rest).size + text_find(rest, "ab");"""
    expected = []
    for line in LINES:
        field = (line + b",").split(b",")[1].strip()
        word = field.split(b" ")[0]
        expected.append(100 * len(word) + (field[len(word) :] + b"ab").find(b"ab"))
    assert_array_equal(from_file_and_pipe(clyoke, TEXT, on_lines(clyoke, body)), expected)


def test_where_a_line_starts_counts_from_the_start_of_the_input(clyoke):
    kernel = on_lines(clyoke, "y[i] = 1000L * t_spans[i].x + t[t_spans[i].x];")
    firsts = np.frombuffer(TEXT, "u1")[STARTS]
    assert_array_equal(from_file_and_pipe(clyoke, TEXT, kernel), 1000 * STARTS + firsts)


def test_a_read_before_the_text_of_the_chunk(clyoke):
    kernel = on_lines(clyoke, "y[i] = t_spans[i].y == 40 ? t[t_spans[i].x - 5000] : 0;")
    text = TEXT + b"c" * 40 + b"\n" + TEXT
    expected = [0] * 1009 + [TEXT[-5000]] + [0] * 1009
    for files, stdin in ([clyoke.write("x.log", text)], b""), ([], text):
        output, report = clyoke.report(kernel, *files, "--chunk", 37, stdin=stdin)
        assert_array_equal(numbers(output), expected)
        assert report["whole_reason"].endswith("k.cl:4: reads 't' outside its chunk")
