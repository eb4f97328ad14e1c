"""What one plain launch gives, and which accesses really happen in it."""

from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from case import ATOMIC, READ, VISIT, WRITE

# The trail is a count, the address of each buffer, and four numbers for each access.
HEADER, CAPACITY = 16, 1 << 21
RECORDER = f"""
__attribute__((noinline)) long record(global long* trail, long what, long ids, long base, long at) {{
  uint entry = atomic_inc((global uint*)trail);
  if (entry < {CAPACITY}) vstore4((long4)(what, ids, base, at), entry, trail + {HEADER});
  return at;
}}
#define IDS (get_global_id(0) | get_global_id(1) << 16 | get_global_id(2) << 32)
#define RECORD(kind, stride, size, skip, base, index) record(trail, \\
  (long)__LINE__ << 32 | kind << 24 | stride << 16 | size << 8 | skip, IDS, (long)base, index)
#define BASE(k, buffer) trail[1 + k] = (long)buffer
"""


class GeneratorError(Exception):
    """The case is not fit to test anything."""


@dataclass
class Accesses:
    """Those of one source line to one buffer or array, with an entry for each."""

    line: int
    name: str
    kind: int
    # The work-item's id in three dimensions, and the bytes from `begin` up to `end`.
    ids: np.ndarray
    begin: np.ndarray
    end: np.ndarray


@dataclass
class Recording:
    results: dict[str, np.ndarray]
    # For each launch.
    accesses: list[list[Accesses]]
    # The values of `i` that reach the place for a stray access.
    visitors: list[int]


def joined(sources):
    """One source for many cases, since a driver takes long over each program."""
    return "".join(f"#line 1\n{source}" for source in sources)


def run(device, case, launch_one):
    with ExitStack() as stack:
        buffers = {n: stack.enter_context(device.buffer(b.data)) for n, b in case.buffers.items()}
        for launch in case.launches:
            launch_one(launch, [(buffers | case.scalars)[name] for name in launch.arguments])
        return {
            name: device.read(buffers[name], buffer.data.dtype, buffer.data.size)
            for name, buffer in case.buffers.items()
            if buffer.is_result
        }


def plain_results(device, program, case):
    def launch_one(launch, arguments):
        device.launch(program, launch.kernel, arguments, launch.size, launch.group)

    return run(device, case, launch_one)


def empty_trail():
    return np.zeros(HEADER + 4 * CAPACITY, "i8")


def record(device, program, case, trail):
    accesses, visitors = [], set()

    def launch_one(launch, arguments):
        device.write(trail, np.zeros(HEADER, "i8"))
        device.launch(program, launch.kernel, [*arguments, trail], launch.size, launch.group)
        count = int(device.read(trail, "u4", 1)[0])
        if count > CAPACITY:
            raise GeneratorError(f"{count} accesses are too many to record")
        numbers = device.read(trail, "i8", HEADER + 4 * count)
        entries = numbers[HEADER:].reshape(-1, 4)
        is_visit = entries[:, 0] >> 24 & 255 == VISIT
        visitors.update(entries[is_visit, 3].tolist())
        buffers = [name for name in launch.arguments if name in case.buffers]
        accesses.append(decode(case, dict(zip(buffers, numbers[1:])), entries[~is_visit]))
        check_races(case, accesses[-1])

    return Recording(run(device, case, launch_one), accesses, sorted(visitors))


def decode(case, addresses, entries):
    what, ids, base, index = entries.T
    line, kind, size = what >> 32, what >> 24 & 255, what >> 8 & 255
    offset = index * (what >> 16 & 255) + (what & 255)
    ids = np.column_stack([ids & 0xFFFF, ids >> 16 & 0xFFFF, ids >> 32])
    # An array's base is its number.
    objects = [(name, k + 1, 0, bytes) for k, (name, bytes) in enumerate(case.arrays.items())]
    for name, address in addresses.items():
        bytes = case.buffers[name].data.nbytes
        objects.append((name, address, bytes - 1, bytes))

    found, is_placed = [], np.zeros(len(entries), bool)
    for name, address, reach, bytes in objects:
        begin = base - address + offset
        is_inside = (base >= address) & (base <= address + reach)
        is_inside &= (begin >= 0) & (begin + size <= bytes)
        is_placed |= is_inside
        sites = line * 4 + kind
        for site in np.unique(sites[is_inside]).tolist():
            at = is_inside & (sites == site)
            found.append(
                Accesses(site // 4, name, site % 4, ids[at], begin[at], begin[at] + size[at])
            )
    if not is_placed.all():
        raise GeneratorError(f"line {line[~is_placed][0]} leaves its buffer")
    return found


def check_races(case, accesses):
    """An element that is written belongs to one work-item, or else all accesses are atomic."""
    for name, buffer in case.buffers.items():
        mine = [each for each in accesses if each.name == name]
        kinds = {each.kind for each in mine}
        if kinds <= {READ} or kinds == {ATOMIC}:
            continue
        rows = np.concatenate([each.begin // buffer.type.size for each in mine])
        items = np.concatenate([each.ids @ [1, 1 << 16, 1 << 32] for each in mine])
        owners = np.zeros(buffer.rows, "i8")
        owners[rows] = items
        if WRITE not in kinds or (owners[rows] != items).any():
            raise GeneratorError(f"work-items race for {name}")
