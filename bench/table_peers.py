"""Makes a table of options, and prices or copies it with pyarrow, Polars and DuckDB."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from harness import CORES

RATE = 0.02
RANGES = {"spot": (50, 150), "strike": (50, 150), "years": (0.1, 3), "volatility": (0.1, 0.6)}
GROUP_ROWS = 2**20
# Of formula 26.2.17, from the highest power down.
TERMS = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153]


def options(first: int, rows: int) -> Any:
    random = np.random.default_rng(first)
    columns = {
        name: low + (high - low) * random.random(rows, np.float32)
        for name, (low, high) in RANGES.items()
    }
    return pa.table({"id": np.arange(first, first + rows), **columns})


def make_parquet(folder: Path, rows: int) -> None:
    """Ten files with pyarrow's defaults, so that a tenth of the table is one of them."""
    folder.mkdir()
    each = rows // 10

    def write(part: int) -> None:
        with pq.ParquetWriter(folder / f"{part}.parquet", options(0, 0).schema) as writer:
            for done in range(0, each, GROUP_ROWS):
                writer.write_table(options(part * each + done, min(GROUP_ROWS, each - done)))

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(write, range(10)))


def make_csv(path: Path, rows: int) -> None:
    def text(first: int) -> Any:
        memory = pa.BufferOutputStream()
        style = pa.csv.WriteOptions(include_header=first == 0)
        pa.csv.write_csv(options(first, min(2**18, rows - first)), memory, style)
        return memory.getvalue()

    with path.open("wb") as file, ThreadPoolExecutor(CORES) as pool:
        file.writelines(pool.map(text, range(0, rows, 2**18)))


def copy_with_pyarrow(source: Path, target: Path, written: list[str]) -> None:
    """Reads every column. One writer uses one core, so each core writes a file of its own."""
    target.mkdir()
    groups = [
        (path, group)
        for path in sorted(source.iterdir())
        for group in range(pq.read_metadata(path).num_row_groups)
    ]
    schema = options(0, 0).select(written).schema

    def copy(core: int) -> None:
        with pq.ParquetWriter(target / f"{core}.parquet", schema, use_dictionary=False) as writer:
            for path, group in groups[core::CORES]:
                table = pq.ParquetFile(path).read_row_group(group, use_threads=False)
                writer.write_table(table.select(written))

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(copy, range(CORES)))


def formula(column: Callable[[str], Any], exp: Any, log: Any, sqrt: Any, where: Any) -> Any:
    def normal_below(x: Any) -> Any:
        t = 1 / (1 + 0.2316419 * abs(x))
        total = TERMS[0] * t
        for term in TERMS[1:]:
            total = (total + term) * t
        tail = exp(-0.5 * x * x) * total / math.sqrt(2 * math.pi)
        return where(x > 0, 1 - tail, tail)

    spread = column("volatility") * sqrt(column("years"))
    discounted = column("strike") * exp(-RATE * column("years"))
    d1 = log(column("spot") / discounted) / spread + 0.5 * spread
    return column("spot") * normal_below(d1) - discounted * normal_below(d1 - spread)


def price_with_polars(source: Path, target: Path) -> None:
    import polars as pl

    price = formula(
        pl.col,
        pl.Expr.exp,
        pl.Expr.log,
        pl.Expr.sqrt,
        lambda test, yes, no: pl.when(test).then(yes).otherwise(no),
    )
    if target.suffix == ".csv":
        types = dict.fromkeys(RANGES, pl.Float32)
        pl.scan_csv(source, schema_overrides=types).select("id", price=price).sink_csv(target)
    else:
        priced = pl.scan_parquet(source).select("id", price=price)
        priced.sink_parquet(target, compression="snappy")


def price_with_duckdb(source: Path, target: Path) -> None:
    import duckdb

    def tail(d: str) -> str:
        total = "0::float"
        for term in TERMS:
            total = f"({total} + {term}::float) * t_{d}"
        return f"0.39894228::float * exp(-0.5::float * {d} * {d}) * {total}"

    duckdb.sql(
        f"""
        copy (
          with a as (select id, spot, volatility * sqrt(years) as spread,
                       strike * exp(-{RATE}::float * years) as discounted from read_parquet($source)),
          b as (select *, ln(spot / discounted) / spread + 0.5::float * spread as d1 from a),
          c as (select *, d1 - spread as d2 from b),
          d as (select *, 1 / (1 + 0.2316419::float * abs(d1)) as t_d1,
                  1 / (1 + 0.2316419::float * abs(d2)) as t_d2 from c),
          e as (select *, {tail("d1")} as tail1, {tail("d2")} as tail2 from d)
          select id, (spot * if(d1 > 0, 1 - tail1, tail1)
                      - discounted * if(d2 > 0, 1 - tail2, tail2))::float as price from e
        ) to $target (format parquet)
        """,
        params={"source": f"{source}/*.parquet", "target": str(target)},
    )


def check_prices(path: Path, rows: int) -> None:
    """Whoever wrote them, the first and the number of rows must be right."""
    if path.suffix == ".csv":
        table = pa.csv.read_csv(path)
        count, first = table.num_rows, table.slice(0, 1000)
        made = options(0, min(2**18, rows))
    else:
        file = pq.ParquetFile(path)
        count, first = file.metadata.num_rows, next(file.iter_batches(1000))
        made = options(0, min(GROUP_ROWS, rows // 10))
    exact = formula(
        lambda name: made[name].to_numpy()[:1000].astype(float), np.exp, np.log, np.sqrt, np.where
    )
    np.testing.assert_equal(count, rows)
    np.testing.assert_array_equal(first["id"].to_numpy(), np.arange(1000))
    np.testing.assert_allclose(first["price"].to_numpy(), exact, atol=1e-3)
