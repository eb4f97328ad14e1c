"""Times a pagerank iteration on a power-law graph beside a CSR product by CuPy or SciPy."""

import importlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import CORES, Bench, on
from numpy.typing import NDArray
from table import SECONDS, Rival, Row, duration, speed

DAMPING = 0.85
EDGES = 60_000_000
BLOCK_EDGES = 250_000
EDGES_PER_VERTEX = 15


@dataclass(frozen=True)
class Graph:
    path: Path
    # A row for each edge, with the vertices that occur numbered from 0.
    edges: NDArray[np.int32]
    vertices: int


def as_text(edges: NDArray[np.int32]) -> bytes:
    """Lines of two tab-separated ids, far sooner than savetxt gives them."""
    width = len(str(edges.max()))
    letters = np.empty((*edges.shape, width + 1), np.uint8)
    is_shown = np.ones(letters.shape, bool)
    letters[..., width] = [ord("\t"), ord("\n")]
    for place in range(width):
        leading = edges // 10 ** (width - 1 - place)
        letters[..., place] = ord("0") + leading % 10
        is_shown[..., place] = (leading > 0) | (place == width - 1)
    return letters[is_shown].tobytes()


def write_graph(path: Path, count: int) -> Graph:
    """Degrees fall off with the power 2.33. Ids are shuffled, so neighbours lie far apart."""
    ids = np.random.default_rng(0).permutation(count // EDGES_PER_VERTEX).astype(np.int32)
    edges = np.empty((count, 2), np.int32)
    occurs = np.zeros(len(ids), bool)

    def draw(start: int) -> bytes:
        block = edges[start : start + BLOCK_EDGES]
        popularity = np.square(np.square(np.random.default_rng([1, start]).random(block.shape)))
        block[:] = ids[(len(ids) * popularity).astype(np.int32)]
        occurs[block] = True
        return as_text(block)

    with ThreadPoolExecutor(CORES) as pool, path.open("wb") as file:
        file.writelines(pool.map(draw, range(0, count, BLOCK_EDGES)))
    numbers = np.cumsum(occurs, dtype=np.int32) - 1
    return Graph(path, numbers[edges], int(occurs.sum()))


class Peer:
    """The graph's transition matrix in CuPy for a GPU, or else in SciPy."""

    def __init__(self, graph: Graph, device: str) -> None:
        self.name = "CuPy" if device == "gpu" else "SciPy"
        modules = ("cupy", "cupyx.scipy.sparse") if device == "gpu" else ("numpy", "scipy.sparse")
        self.arrays, sparse = map(importlib.import_module, modules)
        sources, targets = self.arrays.asarray(graph.edges).T.copy()
        degree = self.arrays.bincount(sources, minlength=graph.vertices)
        self.is_stranded = degree == 0
        entries = (1 / degree[sources], (targets, sources))
        self.matrix = sparse.coo_matrix(entries, shape=(graph.vertices,) * 2).tocsr()

    def ranks(self, iterations: int) -> Any:
        count = len(self.is_stranded)
        rank = self.arrays.full(count, 1 / count)
        for _ in range(iterations):
            stranded = (rank * self.is_stranded).sum()
            rank = DAMPING * (self.matrix @ rank) + (1 - DAMPING + DAMPING * stranded) / count
        return rank


def product_seconds(matrix: Any, vector: Any, products: int) -> float:
    # Fetching a value waits for a GPU.
    float((matrix @ vector)[0])
    began = time.perf_counter()
    for _ in range(products):
        result = matrix @ vector
    float(result[0])
    return (time.perf_counter() - began) / products


def measure(bench: Bench) -> Iterator[Row]:
    device = bench.main_device
    iterations = 200 if device == "gpu" else 10
    graph = write_graph(bench.folder / "graph.tsv", EDGES)
    peer = Peer(graph, device)
    expected = peer.ranks(iterations)
    result, sources = bench.folder / "rank.npy", bench.folder / "sources.bin"
    sources.write_bytes(peer.matrix.indices.astype("u4").tobytes())
    outside_loop: list[float] = []

    def iteration_seconds(precision: str) -> float:
        settings = [f"iterations={iterations}", "tolerance=0", f"precision={precision}"]
        run = bench.run("pagerank", graph.path, *settings, *on(device), "-o", f"rank={result}")
        outside_loop.append(run.seconds - run.report["stepping_s"])
        return run.step_seconds

    def gather_seconds(size: int) -> float:
        return bench.figures("ceilings", device, "gather", sources, size)["seconds"]

    for precision, size, most_error in [("double", 8, 1e-10), ("float", 4, 1e-4)]:
        matrix, vector = peer.matrix.astype(f"f{size}"), expected.astype(f"f{size}")
        seconds = bench.medians(
            {
                "own": partial(iteration_seconds, precision),
                "peer": partial(product_seconds, matrix, vector, iterations),
                "gather": partial(gather_seconds, size),
            }
        )
        name = f"pagerank, {device}, {precision}"
        yield speed(
            f"{name}, {EDGES:,} edges: an iteration",
            seconds["own"],
            SECONDS,
            Rival(f"{peer.name}'s product", seconds["peer"], 1 / 1.5 if device == "gpu" else None),
            Rival("its scattered reads alone", seconds["gather"]),
        )
        error = float(abs(peer.arrays.asarray(np.load(result)) / expected - 1).max())
        yield Row(
            f"{name}: relative error", f"{error:.1e}", f"{most_error:.0e}", error <= most_error
        )
    yield Row("pagerank: reading and all else", duration(float(np.median(outside_loop))))
