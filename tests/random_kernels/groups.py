"""Exchanges through local memory. All work-items of a group run them, with or without a record.

`lid` is the work-item's number in its group of `size`. No barrier is under a condition, which
PoCL 3.1 can miscompile.
"""

from case import ATOMIC, WRITE

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def shared_values(w, size):
    at = w.array("local", size)
    w.line(f"{at('lid', WRITE)} = acc;")
    w.line(BARRIER)
    return at


def shuffle(w, size):
    at = shared_values(w, size)
    w.mix(at(w.pick(f"(lid + 1) % {size}", f"{size - 1} - lid", f"acc % {size}u", "lid / 2", "0")))


def tree_sum(w, size):
    at, half = shared_values(w, size), 1 << (size - 1).bit_length() - 1
    with w.block(f"for (int s = {half}; s > 0; s >>= 1)"):
        with w.block(f"if (lid < s && lid + s < {size})"):
            w.line(f"uint other = {at('lid + s')};")
            w.line(f"{at('lid', WRITE)} += other;")
        w.line(BARRIER)
    w.mix(at("0"))


def scan(w, size):
    at = shared_values(w, size)
    with w.block(f"for (int s = 1; s < {size}; s *= 2)"):
        w.line(f"uint before = lid >= s ? {at('lid - s')} : 0u;")
        w.line(BARRIER)
        w.line(f"{at('lid', WRITE)} += before;")
        w.line(BARRIER)
    w.mix(at("lid"))


def histogram(w, size):
    bins = w.pick(4, 7, 16)
    at = w.array("local", bins)
    w.line(f"for (int b = lid; b < {bins}; b += {size}) {at('b', WRITE)} = 0;")
    w.line(BARRIER)
    w.line(f"atomic_inc(&{at(f'acc % {bins}u', ATOMIC)});")
    w.line(BARRIER)
    w.mix(at(f"lid % {bins}"))


def tile(w, size, stream):
    """The group loads its records and a halo together."""
    reach = w.number(1, 5)
    at = w.array("local", size + 2 * reach)
    with w.block(f"for (int t = lid; t < {size + 2 * reach}; t += {size})"):
        w.line(f"int from = (int)get_group_id(0) * {size} + t - {reach};")
        value = w.load(stream.name, "from", stream.type)
        w.line(f"{at('t', WRITE)} = from >= 0 && from < (int){stream.length} ? {value} : 0u;")
    w.line(BARRIER)
    w.line(f"for (int t = 0; t <= {2 * reach}; t++) {w.mixed(at('lid + t'))}")


EXCHANGES = {"shuffle": shuffle, "tree sum": tree_sum, "scan": scan, "local histogram": histogram}
