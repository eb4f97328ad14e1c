"""The starters that read lines, each as a fresh copy, against plain Python."""

import random
import re
import tomllib

import numpy as np
import pytest

CHUNKINGS = [(), ("--device", "all", "--chunk", 7), ("--device", "all", "--chunk", 250)]


def copy(clyoke, starter):
    assert clyoke.call("new", starter, "mine").returncode == 0
    clyoke.folder /= "mine"


def write_requests(clyoke, rng, count):
    """Gives the lines and their fields, which are NaN in a line that has none."""
    lines, fields = [], []
    for i in range(count):
        status, size, ms = rng.randint(100, 599), rng.randint(0, 99), rng.randint(0, 400) / 4
        is_request = rng.random() < 0.9
        lines.append(f"{i} GET / status={status} bytes={size} ms={ms}" if is_request else "idle")
        fields.append((status, size, ms) if is_request else (np.nan,) * 3)
    clyoke.write("requests.log", "\n".join(lines))
    return lines, np.array(fields)


def write_table(clyoke, header, rows):
    clyoke.write("scenarios.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))


@pytest.mark.parametrize(
    ("starter", "row", "expected"),
    [
        ("lines", 2, ["2", "1"]),
        ("redact", 2, ["09:00:04 switch user=* to user=*"]),
        ("best-score", 0, ["3000", "3", "09:00:02 POST /orders status=503 bytes=0 ms=3000"]),
    ],
)
def test_the_example_runs_in_a_fresh_copy(clyoke, starter, row, expected):
    copy(clyoke, starter)
    example = tomllib.loads((clyoke.folder / "job.toml").read_text())["example"]
    assert clyoke.rows(".", *example.split())[row] == expected


def test_lines_counts_the_scenarios_that_each_line_meets(clyoke):
    copy(clyoke, "lines")
    rng = random.Random(1)
    _, fields = write_requests(clyoke, rng, 603)
    table = [
        (rng.randint(0, 100), "a name", low, low + rng.randint(0, 99), rng.randint(0, 99))
        for low in rng.choices(range(100, 600), k=101)
    ]
    write_table(clyoke, "min_ms,name,min_status,max_status,min_bytes", table)
    expected = []
    for status, size, ms in fields:
        met = [
            i + 1
            for i, (min_ms, _, low, high, min_size) in enumerate(table)
            if low <= status <= high and size >= min_size and ms >= min_ms
        ]
        expected.append([str(len(met)), str(min(met, default=0))])
    for chunking in CHUNKINGS:
        assert clyoke.rows(".", "requests.log", "scenarios=scenarios.csv", *chunking) == expected


def test_redact_hides_every_value(clyoke):
    copy(clyoke, "redact")
    rng = random.Random(2)
    pieces = [b"user=", b"user", b"ada", b" ", b"\t", b"\0", "é".encode(), b"twenty bytes of text"]
    log = b"".join(b"".join(rng.choices(pieces, k=rng.randint(0, 12))) + b"\n" for _ in range(600))
    clyoke.write("logins.log", log)
    for chunking in CHUNKINGS:
        assert clyoke.run(".", "logins.log", *chunking) == re.sub(rb"user=\S+", b"user=*", log)


def test_best_score_finds_the_earliest_best_line_of_10_000_scenarios(clyoke):
    copy(clyoke, "best-score")
    rng = random.Random(3)
    lines, fields = write_requests(clyoke, rng, 603)
    # Small whole weights make exact scores and many ties.
    weights = [[rng.randint(-9, 9) for _ in range(3)] for _ in range(10_001)]
    write_table(clyoke, "per_error,per_byte,per_ms", weights)
    fields[:, 0] = fields[:, 0] >= 500
    scores = np.array(weights) @ fields.T
    winners = np.nanargmax(scores, axis=1)
    expected = [(scores[row, at], at + 1, lines[at]) for row, at in enumerate(winners)]
    for chunking in CHUNKINGS:
        rows = clyoke.rows(".", "requests.log", "scenarios=scenarios.csv", *chunking)
        assert [(float(best), int(line), text) for best, line, text in rows] == expected
