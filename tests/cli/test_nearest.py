"""The ready job `nearest` against the textbook dynamic programme."""

import random
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU

OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
CHINESE = [chr(code) for code in range(0x4E00, 0x4E00 + 20_000)]


def codes(line):
    return [ord(character) for character in line.decode(errors="surrogateescape")]


def last_rows(outer, inner):
    """The last row of the table between `outer` and each row of the matrix `inner`."""
    steps = np.arange(inner.shape[1] + 1, dtype=np.int32)
    row = np.tile(steps, (len(inner), 1))
    for code in outer:
        above = row + 1
        above[:, 1:] = np.minimum(above[:, 1:], row[:, :-1] + (inner != code))
        row = np.minimum.accumulate(above - steps, axis=1) + steps
    return row


def distance(shorter, longer):
    return last_rows(shorter, np.array([longer], dtype=np.int32))[0, -1]


def ranked(lines, entries):
    """For each line, the distance and the number of every entry, the closest first."""
    numbers, spelled = zip(*[(i + 1, codes(entry)) for i, entry in enumerate(entries) if entry])
    lengths = [len(entry) for entry in spelled]
    width = max(lengths)
    matrix = np.array([entry + [-1] * (width - len(entry)) for entry in spelled], dtype=np.int32)
    for line in map(codes, lines):
        if len(spelled) < 5:
            distances = [distance(*sorted([line, entry], key=len)) for entry in spelled]
        else:
            distances = last_rows(line, matrix)[np.arange(len(lengths)), lengths].tolist()
        yield sorted(zip(distances, numbers))


def reference(lines, entries):
    return [[str(found[0][1]), str(found[0][0])] for found in ranked(lines, entries)]


def simply_folded(text):
    """Python has the full folding, which differs where it gives several characters."""
    choices = [(c.casefold(), c.lower(), c) for c in text.decode(errors="surrogateescape")]
    folded = "".join(next(c for c in options if len(c) == 1) for options in choices)
    return folded.encode(errors="surrogateescape")


def matches(lines, entries, k=1, ignore_case=False, skip_same_line=False):
    """The rows of --columns entry,distance,similarity,match."""
    compared = [list(map(simply_folded, it)) if ignore_case else it for it in (lines, entries)]
    rows = []
    for own, (line, found) in enumerate(zip(lines, ranked(*compared)), 1):
        cells = []
        for edits, number in [it for it in found if not skip_same_line or it[1] != own][:k]:
            entry = entries[number - 1]
            similarity = 1 - edits / max(len(codes(line)), len(codes(entry)))
            shortest = repr(float(similarity)).removesuffix(".0")
            cells.append([number, edits, shortest, entry.decode(errors="surrogateescape")])
        cells += [[0, 2**32 - 1, "nan", ""]] * (k - len(cells))
        rows.append([str(cell) for column in zip(*cells) for cell in column])
    return rows


def check_matches(clyoke, lines, entries, *more, env=None, **options):
    values = [f"{name}={str(value).lower()}" for name, value in options.items()]
    arguments = [*write(clyoke, lines, entries), *values, "--chunk", 7, *more]
    rows = clyoke.rows(*arguments, "--columns", "entry,distance,similarity,match", env=env)
    assert rows == matches(lines, entries, **options)


def write(clyoke, lines, entries):
    clyoke.write("lines.txt", b"".join(line + b"\n" for line in lines))
    clyoke.write("entries.txt", b"".join(entry + b"\n" for entry in entries))
    return "nearest", "lines.txt", "entries=entries.txt"


def check(clyoke, lines, entries, chunks=(3,), devices=()):
    arguments = write(clyoke, lines, entries)
    expected = reference(lines, entries)
    for chunk in chunks:
        assert clyoke.rows(*arguments, *devices, "--chunk", chunk) == expected


def words(rng, alphabet, lengths):
    return ["".join(rng.choices(alphabet, k=length)).encode() for length in lengths]


def garble(rng, entry, alphabet, edits):
    characters = list(entry.decode())
    for _ in range(edits):
        at = rng.randint(0, len(characters))
        characters[at : at + rng.randint(0, 1)] = rng.choices(alphabet, k=rng.randint(0, 2))
    return "".join(characters).encode()


def near_misses(rng, entries, alphabet, count, edits):
    return [garble(rng, rng.choice(entries), alphabet, rng.randint(0, edits)) for _ in range(count)]


def test_known_answers(clyoke):
    entries = [b"", b"sitting", b"flaw", b"flaw", "naïve".encode()]
    lines = [b"kitten", b"lawn", b"naive", b"", b"flaw"]
    expected = [["2", "3"], ["3", "2"], ["5", "1"], ["3", "4"], ["3", "0"]]
    assert reference(lines, entries) == expected
    assert clyoke.rows(*write(clyoke, lines, entries)) == expected


@pytest.mark.parametrize(
    "alphabet",
    ["ab", "abcdefghij \0", "aé€😀ß", CHINESE[:127], CHINESE[:128], CHINESE[:700] + ["a"] * 300],
    ids=["ties", "ascii", "mixed", "largest-unfolded", "smallest-folded", "folded"],
)
def test_lengths_around_word_boundaries(clyoke, alphabet):
    rng = random.Random(1)
    edges = [word * 63 + offset for word in range(1, 5) for offset in (-1, 0, 1, 2)]
    entries = words(rng, alphabet, edges + [rng.randint(0, 130) for _ in range(50)])
    entries += rng.sample(entries, 10)
    rng.shuffle(entries)
    lines = near_misses(rng, entries, [*alphabet, "?"], 20, 40)
    lines += words(rng, alphabet, [0, 1, 2, 3, 4, 5, 63, 64, 200, 350])
    check(clyoke, lines, entries, chunks=(1, 50))


def test_characters_that_the_entries_hardly_use_still_decide(clyoke):
    rng = random.Random(2)
    entries = words(rng, "abcdefgh", [rng.randint(20, 70) for _ in range(1200)])
    stem = entries[0]
    entries += [stem + tail for tail in (b"0123", b"4567", b"89+-", b"3210")]
    entries += [b"%&/(", b"(/&%"]
    lines = [stem + b"4567", stem + b"321", b"89" + stem + b"89+", b"(/&", b"%", b"0000"]
    check(clyoke, lines + near_misses(rng, entries, "0123456789", 6, 30), entries)


def test_each_invalid_byte_is_a_character_of_its_own(clyoke):
    rng = random.Random(3)
    pieces = [b"a", b"\x80", b"\xbf", b"\xc0", b"\xc3", b"\xa9", b"\xe9", b"\xed\xa0\x80"]
    pieces += [b"\xe2\x82", b"\xf4\x90\x80\x80", b"\xf0\x9f", *(c.encode() for c in "é€\ufffd😀")]
    texts = [b"".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(200)]
    check(clyoke, [b"a", b"\xff", *texts[:100]], [b"aa", b"\xfe", *texts[100:]], chunks=(40,))


def test_entries_at_the_limit(clyoke):
    rng = random.Random(4)
    entries = words(rng, "😀😁😂", [4096]) + words(rng, "abc", [16_384, 5])
    lines = [garble(rng, entries[0], "😀x", 50), entries[1][-600:], b"abc", b""]
    check(clyoke, lines, entries, chunks=(1,), devices=ONE_DEVICE)


@pytest.mark.parametrize("alphabet", ["abcdefgh", CHINESE], ids=["ascii", "chinese"])
def test_100_000_entries(clyoke, alphabet):
    rng = random.Random(5)
    entries = words(rng, alphabet, [rng.randint(3, 7) for _ in range(100_000)])
    lines = [entries[-1], b"", b"?" * 6, *near_misses(rng, entries, alphabet, 3, 4)]
    check(clyoke, lines + words(rng, alphabet, [10]), entries)


def test_a_line_of_over_a_megabyte(clyoke):
    rng = random.Random(6)
    long_line = b"x" * 700_000 + words(rng, "abcé", [90])[0] + b"y" * 500_000
    check(clyoke, [b"abc", long_line, b"cab"], words(rng, "abcé", [3, 10, 64]), chunks=(1,))


EVERY_OPTION = {"ignore_case": True, "skip_same_line": True}


@pytest.mark.parametrize(
    "alphabet",
    ["aAb", "σςΣßẞsSſ\u212akİiIı𐐀𐐨", [*CHINESE[:300], *"aAéÉ" * 50]],
    ids=["ties", "cases", "folded"],
)
def test_several_entries_in_any_case_within_one_list(clyoke, alphabet):
    rng = random.Random(8)
    entries = words(rng, alphabet, [0, 62, 63, 64, 127, 190, 260, *rng.choices(range(9), k=40)])
    entries += near_misses(rng, entries, alphabet, 30, 5) + [b"\xc9a", b"\xe9A"]
    rng.shuffle(entries)
    check_matches(clyoke, [*entries, b"", b"A" * 400], entries, k=3, **EVERY_OPTION)


@pytest.mark.parametrize("k", [1, 100])
def test_similarity_and_match_beside_a_gpu(clyoke, k):
    rng = random.Random(9)
    entries = words(rng, "abAé", [rng.randint(0, 70) for _ in range(150)])
    lines = [b"", *near_misses(rng, entries, "abc", 30, 9)]
    check_matches(clyoke, lines, entries, env=WITH_GPU, k=k)


def test_a_list_with_fewer_entries_than_are_asked_for(clyoke):
    for entries in [b"alone"], [b"ab", b"", b"abc"]:
        check_matches(clyoke, entries, entries, k=3, **EVERY_OPTION)


def test_every_character_that_has_a_case(clyoke):
    characters = [chr(code) for code in range(33, 0x1F000) if not 0xD800 <= code < 0xE000]
    cased = [c.encode() for c in characters if len({c, c.lower(), c.upper(), c.casefold()}) > 1]
    # Python may know a later Unicode than the build, but a folding never changes.
    cased = [c for c in cased if unicodedata.ucd_3_2_0.category(c.decode()) != "Cn"]
    rows = clyoke.rows(*write(clyoke, cased, cased), "k=2", "ignore_case=1", "skip_same_line=1")
    folded = list(map(simply_folded, cased))
    for own, row in enumerate(rows):
        twins = [str(i + 1) for i, other in enumerate(folded) if other == folded[own] and i != own]
        assert [row[rank] for rank in (0, 1) if row[2 + rank] == "0"] == twins[:2]
    assert len(rows) == len(cased) > 1400


def test_the_default_outputs_are_two_flat_arrays(clyoke):
    arguments = write(clyoke, [b"ab", b"b"], [b"b", b"abc"])
    clyoke.run(*arguments, "-o", "out/")
    saved = {path.name: np.load(path).tolist() for path in (clyoke.folder / "out").iterdir()}
    assert saved == {"entry.npy": [1, 1], "distance.npy": [1, 0]}


@pytest.mark.parametrize(
    ("entries", "message"),
    [([b"", b""], "no line that is not empty"), ([b"a" * 16_385], "16,384 bytes")],
    ids=["empty", "long"],
)
def test_unusable_entries_are_refused(clyoke, entries, message):
    assert message in clyoke.error(*write(clyoke, [b"abc"], entries))


@pytest.mark.skipif(not OCLGRIND.exists(), reason="needs Oclgrind")
@pytest.mark.parametrize("options", [{}, {"k": 2, **EVERY_OPTION}], ids=["default", "options"])
def test_the_gpu_layout_has_no_race_or_stray_access(clyoke, options):
    rng = random.Random(7)
    entries = words(rng, "abcé", [rng.randint(1, 12) for _ in range(70)] + [70, 200])
    lines = [b"", *near_misses(rng, entries[:70], "abx", 3, 4), entries[70]]
    vendors = clyoke.write("vendors/oclgrind.icd", f"{OCLGRIND}\n").parent
    env = {"OCL_ICD_VENDORS": str(vendors), "OCLGRIND_DATA_RACES": "1"}
    # Oclgrind cannot run what its optimiser makes of a function that returns a struct.
    env["OCLGRIND_BUILD_OPTIONS"] = "-cl-opt-disable"
    values = [f"{name}={str(value).lower()}" for name, value in options.items()]
    arguments = [*write(clyoke, lines, entries), "TEAM=32", "LANES=1", *values]
    done = clyoke.call("run", *arguments, "--columns", "entry,distance,similarity,match", env=env)
    assert (done.returncode, done.stderr) == (0, b"")
    rows = [row.split("\t") for row in done.stdout.decode().splitlines()]
    assert rows == matches(lines, entries, **options)
