"""Compares a kernel's footprint with the accesses that really happen, over several id ranges."""

import subprocess
from collections import defaultdict
from dataclasses import dataclass
from random import Random

import numpy as np
from case import ATOMIC


@dataclass(frozen=True)
class Question:
    # For each of three dimensions, the ids from one number up to another.
    ids: tuple[tuple[int, int], ...]
    # The arguments, and perhaps "sizes", that the footprint is not told.
    hidden: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Bounds:
    line: int
    kind: int
    begin: int
    end: int
    most_added: int


def questions_for(case, launch):
    random = Random(case.seed)
    sizes = (*launch.size, 1, 1)[:3]
    whole = tuple((0, size) for size in sizes)

    def part(longest):
        begins = [random.randrange(size) for size in sizes]
        return tuple((b, min(b + random.randint(1, longest), s)) for b, s in zip(begins, sizes))

    ranges = [whole, ((0, 1),) * 3, tuple((size - 1, size) for size in sizes)]
    ranges += [part(longest) for longest in (1, 1, 1, 4, 4, 40, 400)]
    # Chunks are slices along the last dimension.
    last = len(launch.size) - 1
    ranges += [(*whole[:last], part(8)[last], *whole[last + 1 :]) for _ in range(2 * (last > 0))]
    names = ["sizes", *launch.arguments]
    vague = [
        Question(part(9), frozenset(n for n in names if random.random() < p)) for p in (0.4, 1)
    ]
    return [Question(ids) for ids in ranges] + vague


def spell(case, launch, question):
    sizes = (*launch.size, 1, 1)[:3]
    groups = (*(launch.group or [0] * len(launch.size)), 1, 1)[:3]
    words = []
    for (begin, end), size, group in zip(question.ids, sizes, groups):
        words += [begin, end, *((0, 0) if "sizes" in question.hidden else (size, group))]
    for name in launch.arguments:
        is_told = name in case.scalars and name not in question.hidden
        words.append(case.scalars[name].tobytes().hex() if is_told else "-")
    return " ".join(map(str, words)) + "\n"


def parse_bounds(text):
    """By the question's number and the object's name."""
    found = defaultdict(list)
    for row in text.splitlines():
        number, line, name, kind, *bounds = row.split("\t")
        found[int(number), name].append(
            Bounds(int(line), min(int(kind), ATOMIC), *map(int, bounds))
        )
    return found


def is_covered(accesses, bounds):
    """A copy of a struct may have become several accesses, so both ends are looked up."""
    first, last = np.zeros((2, len(accesses.begin)), bool)
    for each in bounds:
        first |= (each.begin <= accesses.begin) & (accesses.begin < each.end)
        last |= (each.begin < accesses.end) & (accesses.end <= each.end)
    return first & last


def first_miss(question, sites, bounds, element_bytes, shared_lines):
    """Words for an access to one object that its source line's bounds leave out, if any.

    The compiler may drop an access that repeats one by the same work-item on another line. Its
    line then has none left, unless it is among `shared_lines`, which have several accesses.
    """
    low, high = np.array(question.ids).T
    misses, covered_keys = [], []
    for site in sites:
        runs = ((site.ids >= low) & (site.ids < high)).all(axis=1)
        own = [each for each in bounds if (each.line, each.kind) == (site.line, site.kind)]
        keys = site.ids @ [1, 1 << 16, 1 << 24] << 24 | site.begin // element_bytes
        covered = is_covered(site, own)
        covered_keys.append(keys[runs & covered])
        if (runs & ~covered).any():
            misses.append((site, own, keys, runs & ~covered))
    for site, own, keys, missed in misses:
        if not own or site.line in shared_lines:
            missed &= ~(np.isin(keys, np.concatenate(covered_keys)) & is_covered(site, bounds))
        if missed.any():
            at = missed.argmax()
            return (
                f"kernel.cl:{site.line}: work-item {site.ids[at].tolist()} touches bytes "
                f"{site.begin[at]} to {site.end[at]} of {site.name}, but the footprint has "
                f"{[(each.begin, each.end) for each in own]}"
            )
    return None


def check_launch(tool, folder, case, launch, accesses, results):
    """Yields problems."""
    questions = questions_for(case, launch)
    lines = [spell(case, launch, question) for question in questions]
    command = [tool, "kernel.cl", launch.kernel]
    done = subprocess.run(
        command, cwd=folder, input="".join(lines), capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        yield f"print_bounds gave status {done.returncode}: {done.stderr.strip()}"
        return
    found, kernel_line = parse_bounds(done.stdout), case.line_of("kernel void")
    for name in sorted({site.name for site in accesses}):
        buffer = case.buffers.get(name)
        sites = [site for site in accesses if site.name == name]
        if not buffer and not name.startswith("local"):
            # An access to a private or constant array may have become a plain value.
            left = {each.line for each in found.get((0, name), [])}
            sites = [site for site in sites if site.line in left]
        # A function has several callers, and a struct is read member by member.
        is_struct = buffer and buffer.type.is_struct
        shared_lines = {site.line for site in sites if is_struct or site.line < kernel_line}
        for number, question in enumerate(questions):
            size = buffer.type.size if buffer else 4
            if miss := first_miss(question, sites, found[number, name], size, shared_lines):
                yield f"{miss}\n  echo {lines[number].strip()} | {' '.join(map(str, command))}"
                break
        if buffer and buffer.atomic in ("add", "inc"):
            most = sum(each.most_added for each in found[0, name])
            if most < (added := int(results[name].sum())):
                yield f"the kernel adds {added} to {name}, but the footprint allows {most}"


def check_footprints(tool, folder, case, recording):
    for launch, accesses in zip(case.launches, recording.accesses):
        yield from check_launch(tool, folder, case, launch, accesses, recording.results)
