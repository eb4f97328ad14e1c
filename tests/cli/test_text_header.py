"""<clyoke/text.h> against Python's own string and number functions."""

import random
import re
from fractions import Fraction

import numpy as np
from conftest import ONE_DEVICE

JOB = """
format = 1
source = "probe.cl"

[buffers]
text = {{ role = "input", type = "lines" }}
found = {{ role = "output", type = "long", width = {width} }}

[[run]]
kernel = "probe"
global = ["count"]
local = [16]
"""

KERNEL = """
#include <clyoke/text.h>

kernel void probe(global const uchar* text, global const uint2* text_spans, uint count,
                  global long* found) {{
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const Text line = text_line(text, text_spans, i);
  global long* out = found + i * {width};
  {body}
}}
"""

DECIMAL = re.compile(rb"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def probe(clyoke, body, lines):
    """For each line, the values that the statements in `body` write to `*out++`."""
    width = body.count("*out++")
    clyoke.write("job.toml", JOB.format(width=width))
    clyoke.write("probe.cl", KERNEL.format(width=width, body=body))
    clyoke.write("lines.txt", b"".join(line + b"\n" for line in lines))
    rows = clyoke.rows("job.toml", "lines.txt", *ONE_DEVICE, "--chunk", 333)
    assert len(rows) == len(lines)
    return [[int(cell) for cell in row] for row in rows]


def fnv(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value - (value >> 63 << 64)


def find(text, needle):
    return text.find(needle) if needle in text else len(text)


def item(parts, index):
    return parts[index] if index < len(parts) else b""


def test_searching_and_splitting(clyoke):
    cases = {
        "text_find_byte(line, 0)": lambda line: find(line, b"\0"),
        'text_find(line, "aab")': lambda line: find(line, b"aab"),
        'text_find(line, "é")': lambda line: find(line, "é".encode()),
        'text_find(line, "")': lambda line: 0,
        "text_find_text(text_from(line, 3), text_slice(line, 0, 2))": lambda line: find(
            line[3:], line[:2]
        ),
        'text_starts_with(line, "ab")': lambda line: line.startswith(b"ab"),
        'text_is(line, "a")': lambda line: line == b"a",
        "text_equal(text_field(line, ',', 0), text_field(line, ',', 1))": lambda line: (
            line.split(b",")[0] == item(line.split(b","), 1)
        ),
        "text_hash(text_slice(line, 5, 9))": lambda line: fnv(line[5:9]),
        "text_hash(text_trim(line))": lambda line: fnv(line.strip(b" \t")),
        'text_hash(text_after(line, "b,"))': lambda line: fnv(line.partition(b"b,")[2]),
        "text_hash(text_field(line, ',', 2))": lambda line: fnv(item(line.split(b","), 2)),
        "text_hash(text_next_word(&rest))": lambda line: fnv(item(line.split(), 0)),
        "text_hash(text_next_word(&rest)) ": lambda line: fnv(item(line.split(), 1)),
    }
    rng = random.Random(1)
    pieces = [b"a", b"b", b",", b" ", b"\t", b"\0", "é".encode()]
    lines = [
        b"".join(rng.choices(pieces, [20, 20, 6, 6, 2, 1, 1], k=rng.choice([0, 1, 3, 16, 17, 70])))
        for _ in range(1000)
    ]
    body = "Text rest = line;" + "".join(f"*out++ = {call};" for call in cases)
    assert probe(clyoke, body, lines) == [[case(line) for case in cases.values()] for line in lines]


def test_decoding_utf8(clyoke):
    edges = [0x00, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0]
    tails = [b"", b"\x80", b"\xbf\xbf", b"\x80\x80\x80", b"\x80a", b"a"]
    lines = [b"a"] + [bytes([lead]) for lead in range(0x80, 0x100)]
    lines += [bytes([lead, b]) + t for lead in range(0x7F, 0x100) for b in edges for t in tails]
    body = "Text rest = line; *out++ = text_next_char(&rest); *out++ = line.size - rest.size;"
    firsts = [line.decode(errors="surrogateescape")[0] for line in lines]
    expected = [[ord(first), len(first.encode(errors="surrogateescape"))] for first in firsts]
    assert probe(clyoke, body, lines) == expected


def test_parsing_integers(clyoke):
    def expected(line):
        number = re.match(rb"[+-]?\d+", line)
        if number and -(2**63) <= int(number[0]) < 2**63:
            return [1, int(number[0]), len(line) - number.end()]
        return [0, 77, len(line)]

    rng = random.Random(2)
    numbers = [edge + step for edge in (0, 2**63, -(2**63), 2**64) for step in range(-12, 13)]
    numbers += [rng.randint(-(10**digits), 10**digits) for digits in range(25) for _ in range(9)]
    lines = [b"%d" % number for number in numbers]
    lines += [b"", b"-", b"+7", b"--1", b" 1", b"12ms", b"1.5", b"0" * 40 + b"9"]
    body = """Text rest = line; long value = 77;
        *out++ = text_next_long(&rest, &value); *out++ = value; *out++ = rest.size;"""
    assert probe(clyoke, body, lines) == [expected(line) for line in lines]


def nearest_float(number):
    """Rounds once; going through a double would round twice."""
    near = np.float32(float(number))
    choices = [near, *(np.nextafter(near, np.float32(end)) for end in (-np.inf, np.inf))]
    exact = Fraction(number.decode())
    return min(choices, key=lambda x: (abs(Fraction(float(x)) - exact), x.view(np.int32) & 1))


def test_parsing_floats(clyoke):
    rng = random.Random(3)
    exact = [b"0.1", b".5", b"5.", b"+1E3", b"16777217", b"8388608.5", b"8388609.5", b"12.5ms"]
    exact += [b"9007199254740993", b"16777217.00000000001", b"1e", b"1e+", b"1.2.3"]
    exact += [
        b"%de%d" % (rng.randint(-(10**digits), 10**digits), rng.randint(-13, 13))
        for digits in range(1, 19)
        for _ in range(40)
    ]
    close = [b"-0", b"0e999", b"1e999", b"-1e-999", b"1e" + b"9" * 30, b"3.5e38", b"5e-324"]
    close += [b"1.7976931348623157e308", b"0.%s25e501" % (b"0" * 500), b"1%se-500" % (b"0" * 500)]
    close += [b"0.%de%d" % (rng.getrandbits(90), rng.randint(-300, 300)) for _ in range(500)]
    invalid = [b"", b".", b"-", b"-.e5", b"e5", b" 1", b"nan"]
    body = """Text rest = line, again = line; float narrow = 0; double wide = 0;
        *out++ = text_next_float(&rest, &narrow) + text_next_double(&again, &wide);
        *out++ = rest.size; *out++ = as_int(narrow); *out++ = as_long(wide);"""
    lines = exact + close + invalid
    for line, (parsed, left, narrow, wide) in zip(lines, probe(clyoke, body, lines)):
        if line in invalid:
            assert (parsed, left, narrow, wide) == (0, len(line), 0, 0), line
            continue
        number = DECIMAL.match(line)[0]
        assert (parsed, left) == (2, len(line) - len(number)), line
        with np.errstate(over="ignore"):
            single = nearest_float(number) if line in exact else np.float32(float(number))
        ulps = 0 if line in exact else 1
        assert abs(narrow - int(single.view(np.int32))) <= ulps, line
        assert abs(wide - int(np.float64(float(number)).view(np.int64))) <= ulps, line
