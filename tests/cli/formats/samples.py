"""A table with every kind of column, and a kernel that reads one of them."""

import datetime as dt
import decimal
import random

import pyarrow as pa

TWICE = """kernel void f(global const double* x, global double* y) {
  y[get_global_id(0)] = 2 * x[get_global_id(0)];
}"""
COUNT = """kernel void f(global const long* n, global long* y) {
  y[get_global_id(0)] = n[get_global_id(0)] + 1;
}"""
WORDS = ["", "a", "é", "twelve bytes", "thirteen byte", 'a "long", long\nline', "日本語" * 9]


def kernel(clyoke, source=TWICE):
    return clyoke.write("k.cl", source).name


def numbers(rows, first=0):
    ids = range(first, first + rows)
    return pa.table({"id": pa.array(ids, pa.int64()), "x": pa.array([i / 4 for i in ids], "f8")})


def doubled(table):
    return table.append_column("y", pa.array([2 * x for x in table["x"].to_pylist()], "f8"))


def every_type(rows, seed=1):
    rng = random.Random(seed)

    def sometimes(make):
        return None if rng.random() < 0.2 else make()

    def small():
        return rng.randrange(100)

    def word():
        return rng.choice(WORDS)

    def some(make):
        return [sometimes(make) for _ in range(rng.randrange(4))]

    makers = {
        "tiny": (pa.int8(), small),
        "huge": (pa.uint64(), lambda: rng.getrandbits(64)),
        "apart": (pa.int64(), lambda: rng.getrandbits(64) - 2**63),
        "real": (pa.float32(), rng.random),
        "truth": (pa.bool_(), lambda: small() < 50),
        "word": (pa.string(), word),
        "large": (pa.large_string(), lambda: word() + str(rng.random())),
        "view": (pa.string_view(), word),
        "blob": (pa.binary(), lambda: rng.randbytes(rng.randrange(5))),
        "code": (pa.binary(3), lambda: rng.randbytes(3)),
        "kind": (pa.dictionary(pa.int32(), pa.string()), word),
        "money": (pa.decimal128(12, 2), lambda: decimal.Decimal(small() - 50) / 4),
        "day": (pa.date32(), lambda: dt.date(2024, 2, 1) + dt.timedelta(small())),
        "clock": (pa.time64("us"), lambda: rng.randrange(86_400_000_000)),
        "moment": (pa.timestamp("us", "UTC"), lambda: rng.randrange(2**50)),
        "span": (pa.duration("ms"), small),
        "list": (pa.list_(pa.int32()), lambda: some(small)),
        "lists": (pa.large_list(pa.list_(pa.string())), lambda: some(lambda: some(word))),
        "struct": (
            pa.struct({"a": pa.int16(), "b": pa.string()}),
            lambda: {"a": sometimes(small), "b": sometimes(word)},
        ),
        "map": (pa.map_(pa.string(), pa.int8()), lambda: [(word(), sometimes(small))]),
        "nothing": (pa.null(), lambda: None),
    }
    table = numbers(rows)
    for name, (kind, make) in makers.items():
        table = table.append_column(name, pa.array([sometimes(make) for _ in range(rows)], kind))
    triples = [[small(), small(), small()] for _ in range(rows)]
    return table.append_column("triple", pa.array(triples, pa.list_(pa.float32(), 3)))


def assert_same(found, expected):
    found.validate(full=True)
    assert found.schema.names == expected.schema.names
    assert found.schema.types == expected.schema.types
    for name in expected.schema.names:
        assert found[name].to_pylist() == expected[name].to_pylist(), name


def save_arrow(table, path, *, stream=False, rows=None, **options):
    new = pa.ipc.new_stream if stream else pa.ipc.new_file
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
    return path
