"""pagerank against a power iteration in NumPy."""

import gzip

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU

both_devices = pytest.mark.parametrize("device", ["cpu", "gpu"])


def iterate(edges, ids, damping=0.85):
    """Yields the ranks after 0, 1, 2... iterations."""
    sources, targets = np.searchsorted(ids, edges).T
    degree = np.bincount(sources, minlength=len(ids))
    rank = np.full(len(ids), 1 / len(ids))
    while True:
        yield rank
        inflow = np.bincount(targets, rank[sources] / degree[sources], len(ids))
        rank = damping * inflow + (1 - damping + damping * rank[degree == 0].sum()) / len(ids)


def expected_ranks(edges, iterations, ids=None, **settings):
    ranks = iterate(edges, np.unique(edges) if ids is None else ids, **settings)
    return [next(ranks) for _ in range(iterations + 1)][-1]


def power_law(count, vertices):
    """Rows from empty to several tiles long, with repeated edges and self-loops."""
    random = np.random.default_rng(count)
    ids = random.integers(0, 2**64, vertices, dtype=np.uint64)
    return ids[(vertices * random.random((count, 2)) ** [2, 8]).astype(int)]


def as_text(edges):
    return "".join(f"{source}\t{target}\n" for source, target in edges.tolist())


def both_ways(edges):
    return np.concatenate([edges, edges[edges[:, 0] != edges[:, 1], ::-1]])


def pagerank(clyoke, *args, device="cpu", **options):
    """The ids and the ranks."""
    rows = clyoke.rows("pagerank", *args, "--device", device, env=WITH_GPU, **options)
    return [int(vertex) for vertex, _ in rows], np.array([float(rank) for _, rank in rows])


@both_devices
@pytest.mark.parametrize(("precision", "error"), [("double", 1e-12), ("float", 1e-5)])
def test_ranks_come_in_order_of_the_ids(clyoke, device, precision, error):
    edges = power_law(30_000, 6000)
    clyoke.write("links.txt", as_text(edges))
    settings = ["iterations=7", "tolerance=0", "damping=0.7", f"precision={precision}"]
    ids, ranks = pagerank(clyoke, "links.txt", *settings, device=device)
    assert ids == np.unique(edges).tolist()
    np.testing.assert_allclose(ranks, expected_ranks(edges, 7, damping=0.7), rtol=error)


@both_devices
def test_the_order_of_the_lines_changes_no_bit(clyoke, device):
    edges = power_law(20_000, 3000)
    first, second = (
        pagerank(clyoke, "-", "iterations=5", "tolerance=0", device=device, stdin=text.encode())[1]
        for text in (as_text(edges), as_text(edges[::-1]))
    )
    np.testing.assert_array_equal(first, second)


@both_devices
def test_a_vertex_with_a_million_edges(clyoke, device):
    leaves = np.arange(1, 10_001)
    star = np.column_stack([leaves, np.zeros_like(leaves)])
    clyoke.write("star.txt", as_text(star) * 100)
    _, ranks = pagerank(clyoke, "star.txt", "iterations=3", "tolerance=0", device=device)
    np.testing.assert_allclose(ranks, expected_ranks(star, 3), rtol=1e-11)


@both_devices
def test_rows_that_end_at_and_around_the_ends_of_tiles(clyoke, device):
    lengths = [2047, 2048, 2046, 0, 2046, 4096, 1, 4093, 2047, 63]
    targets = np.repeat(np.arange(len(lengths)), lengths)
    edges = np.column_stack([np.random.default_rng(1).integers(0, 10, len(targets)), targets])
    clyoke.write("links.txt", as_text(edges))
    _, ranks = pagerank(clyoke, "links.txt", "iterations=3", "tolerance=0", device=device)
    np.testing.assert_allclose(ranks, expected_ranks(edges, 3), rtol=1e-12)


def test_undirected_follows_each_edge_both_ways(clyoke):
    edges = power_law(300, 40)
    clyoke.write("links.txt.gz", gzip.compress(as_text(edges).encode()))
    _, ranks = pagerank(clyoke, "links.txt.gz", "undirected=true")
    np.testing.assert_allclose(ranks, expected_ranks(both_ways(edges), 300), atol=1e-9)


@pytest.mark.parametrize("undirected", ["true", "false"])
def test_a_symmetric_matrix_with_isolated_vertices(clyoke, undirected):
    edges = np.array([[2, 1], [3, 1], [3, 3], [5, 3]])
    banner = "%%MatrixMarket matrix coordinate pattern symmetric\n6 6 4\n"
    clyoke.write("m.mtx", banner + as_text(edges))
    ids, ranks = pagerank(
        clyoke, "m.mtx", "iterations=4", "tolerance=0", f"undirected={undirected}"
    )
    assert ids == [1, 2, 3, 4, 5, 6]
    np.testing.assert_allclose(ranks, expected_ranks(both_ways(edges), 4, ids), rtol=1e-13)


def test_it_stops_at_the_first_change_below_the_tolerance(clyoke):
    edges = power_law(300, 100)
    clyoke.write("links.txt", as_text(edges))
    ranks = iterate(edges, np.unique(edges))
    changes = np.abs(np.diff([next(ranks) for _ in range(100)], axis=0)).sum(axis=1)
    _, report = clyoke.report("pagerank", "links.txt", "tolerance=1e-6", *ONE_DEVICE)
    assert report["steps"] == 1 + np.argmax(changes < 1e-6)
    assert "residual" in clyoke.error(
        "pagerank", "links.txt", "iterations=2", *ONE_DEVICE, status=1
    )


def test_no_iterations_and_no_edges_leave_equal_ranks(clyoke):
    _, ranks = pagerank(clyoke, "-", "iterations=0", "tolerance=0", stdin=b"1 2\n")
    assert ranks.tolist() == [0.5, 0.5]
    matrix = b"%%MatrixMarket matrix coordinate real general\n4 4 0\n"
    np.testing.assert_allclose(pagerank(clyoke, "-", stdin=matrix)[1], [0.25] * 4, rtol=1e-15)


def test_an_empty_graph_prints_nothing(clyoke):
    assert clyoke.run("pagerank", "-", *ONE_DEVICE, stdin=b"# Nodes: 0\n") == b""


def test_a_malformed_graph_is_refused_with_its_line(clyoke):
    clyoke.write("links.txt", "1 2\n2 three\n")
    assert "links.txt, line 2: 'three' is not a vertex id" in clyoke.error("pagerank", "links.txt")


def test_only_a_job_that_takes_the_weights_minds_them(clyoke):
    clyoke.write("links.txt", "1 2 0.5\n2 1 heavy\n")
    assert pagerank(clyoke, "links.txt")[1].tolist() == [0.5, 0.5]
    clyoke.write(
        "first.cl",
        "kernel void first(global const float* g_weights, global float* w) { *w = *g_weights; }",
    )
    clyoke.write(
        "first.toml",
        """
        format = 1
        source = "first.cl"
        [buffers]
        g = { role = "table", type = "graph" }
        w = { role = "state", type = "float", fill = 0, save = true }
        [[run]]
        kernel = "first"
        global = [1]
        """,
    )
    assert "links.txt, line 2: 'heavy' is not a weight" in clyoke.error("first.toml", "g=links.txt")


def test_first_row_settles_the_default_header_of_pandas(clyoke):
    clyoke.write("links.csv", "0,1\n5,6\n6,7\n")
    assert "--first-row" in clyoke.error("pagerank", "links.csv")
    assert pagerank(clyoke, "links.csv", "--first-row", "header")[0] == [5, 6, 7]
    assert pagerank(clyoke, "links.csv", "--first-row", "data")[0] == [0, 1, 5, 6, 7]
