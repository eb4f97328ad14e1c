"""What the threads of a warp do together: in lockstep on a CPU, and in local memory on a GPU."""

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU
from numpy.testing import assert_array_equal
from one_launch import npy, streamed

X = np.random.default_rng(18).integers(-999, 999, 768)
WARPS = X.reshape(-1, 32)
LANE = np.arange(32)
BITS = 1 << LANE

HEAD = """#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
const unsigned all = 0xffffffff;
__global__ void k(const int* in, long long (*out)[COLUMNS]) {
  int thread = threadIdx.y * blockDim.x + threadIdx.x, lane = thread % 32;
  int i = blockIdx.x * blockDim.x * blockDim.y + thread, x = in[i];
  long long* y = out[i];
"""


def source(clyoke, body, columns):
    clyoke.write("x.npy", npy(X.astype("i4")))
    return clyoke.write("k.cu", HEAD.replace("COLUMNS", str(columns)) + body + "\n}")


def check(clyoke, body, *expected, anywhere=False, launch=("--block", 96)):
    """The body sets y[0], y[1]... Each of `expected` broadcasts to a row for each warp."""
    job = source(clyoke, body, len(expected)), "x.npy", *launch
    if anywhere:
        output = streamed(clyoke, *job, chunk=96, env=WITH_GPU)
    else:
        output = clyoke.run(*job, *ONE_DEVICE)
    columns = np.array(output.split(), dtype="i8").reshape(-1, 32, len(expected))
    for column, values in enumerate(expected):
        assert_array_equal(columns[..., column], np.broadcast_to(values, WARPS.shape), str(column))


def ballot(votes):
    return (votes * BITS).sum(axis=-1, keepdims=True)


def of_tiles(size, function):
    return np.repeat(function(X.reshape(-1, size), axis=1), size).reshape(WARPS.shape)


def test_shuffles(clyoke):
    body = """y[0] = __shfl_sync(all, x, 37);
    y[1] = __shfl_sync(all, x, x);
    y[2] = __shfl_up_sync(all, x, 3);
    y[3] = __shfl_down_sync(all, x * 0.5f, 5) * 2;
    y[4] = __shfl_xor_sync(all, x * (1ll << 40) + x, 9);
    y[5] = __shfl_sync(all, x + 0.25, 10, 8) - 0.25;
    y[6] = __shfl_up_sync(all, x, 2, 4);
    y[7] = __shfl_down_sync(all, x, 3, 16);
    y[8] = __shfl_xor_sync(all, x, 8, 8);"""
    check(
        clyoke,
        body,
        WARPS[:, 5:6],
        np.take_along_axis(WARPS, WARPS % 32, axis=1),
        WARPS[:, np.where(LANE >= 3, LANE - 3, LANE)],
        WARPS[:, np.where(LANE < 27, LANE + 5, LANE)],
        WARPS[:, LANE ^ 9] * (2**40 + 1),
        WARPS[:, LANE // 8 * 8 + 2],
        WARPS[:, np.where(LANE % 4 >= 2, LANE - 2, LANE)],
        WARPS[:, np.where(LANE % 16 < 13, LANE + 3, LANE)],
        # A thread may read an earlier part of the warp, but not a later one.
        WARPS[:, LANE & ~8],
        anywhere=True,
    )


def test_votes_matches_and_reductions(clyoke):
    body = """y[0] = __ballot_sync(all, x > 0);
    y[1] = __any_sync(all, x > 950) + 2 * __all_sync(all, x > -950) + 4 * __uni_sync(all, x > 950);
    y[2] = __match_any_sync(all, (long long)(x & 3) << 32 | x > 0);
    int is_same;
    y[3] = __match_all_sync(all, x > 950, &is_same) + (long long)is_same;
    y[4] = __reduce_add_sync(all, x);
    y[5] = __reduce_min_sync(all, x);
    y[6] = __reduce_max_sync(all, (unsigned)x);
    y[7] = __reduce_xor_sync(lane < 8 ? 0xff : ~0xff, x & 255);
    y[8] = __activemask();"""
    none_high = (WARPS <= 950).all(axis=1, keepdims=True)
    key = (WARPS & 3) * 2 + (WARPS > 0)
    parts = [np.bitwise_xor.reduce(it & 255, 1, keepdims=True) for it in np.hsplit(WARPS, [8])]
    check(
        clyoke,
        body,
        ballot(WARPS > 0),
        ~none_high + 2 * (WARPS > -950).all(axis=1, keepdims=True) + 4 * none_high,
        ballot(key[:, :, None] == key[:, None, :])[..., 0],
        none_high * 2**32,
        of_tiles(32, np.sum),
        of_tiles(32, np.min),
        (WARPS % 2**32).max(axis=1, keepdims=True),
        np.where(LANE < 8, *parts),
        2**32 - 1,
        anywhere=True,
    )


def test_a_block_votes(clyoke):
    body = """y[0] = __syncthreads_count(x > 0);
    y[1] = __syncthreads_or(x > 990);
    y[2] = __syncthreads_and(x > -990);"""
    blocks = X.reshape(-1, 96)
    votes = (blocks > 0).sum(1), (blocks > 990).any(1), (blocks > -990).all(1)
    check(clyoke, body, *(np.repeat(it, 3)[:, None] for it in votes), anywhere=True)


@pytest.mark.parametrize("block", ["8,12", "48,2"])
def test_a_warp_runs_across_the_rows_of_a_block(clyoke, block):
    body = "y[0] = __shfl_xor_sync(all, x, 31); y[1] = __ballot_sync(all, x > 0);"
    check(clyoke, body, WARPS[:, ::-1], ballot(WARPS > 0), launch=("--grid", 8, "--block", block))


def test_the_last_warp_of_a_block_may_be_short(clyoke):
    body = "unsigned mask = __activemask(); y[0] = mask; y[1] = __reduce_add_sync(mask, x);"
    job = source(clyoke, body, 2), "x.npy", "--block", 48
    output = np.array(streamed(clyoke, *job, chunk=96, env=WITH_GPU).split(), dtype="i8")
    masks, sums = output.reshape(-1, 48, 2).T
    assert_array_equal(masks.T, np.tile([2**32 - 1] * 32 + [2**16 - 1] * 16, (16, 1)))
    assert_array_equal(sums[[0, 47]].T, np.add.reduceat(X.reshape(-1, 48), [0, 32], axis=1))


def test_volatile_memory_passes_values_on_any_device_if_the_whole_block_takes_part(clyoke):
    body = """__shared__ volatile int own[96];
    own[thread] = x;
    own[thread] = own[thread ^ 1] + 1;
    y[0] = own[thread ^ 4];"""
    check(clyoke, body, WARPS[:, LANE ^ 5] + 1, anywhere=True)


def test_blocks_and_tiles_as_cooperative_groups(clyoke):
    body = """cg::thread_block block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(warp);
    y[0] = cg::reduce(warp, x, cg::plus<int>());
    y[1] = cg::reduce(tile, x, cg::greater<int>());
    y[2] = cg::inclusive_scan(tile, x) + 10000 * cg::exclusive_scan(tile, x);
    y[3] = tile.ballot(x > 0);
    y[4] = tile.shfl(x, 1) + int(tile.thread_rank() + 10 * tile.meta_group_rank());
    __shared__ int own[96];
    cg::thread_group four = cg::tiled_partition(block, 4);
    own[block.thread_rank()] = x;
    four.sync();
    y[5] = own[thread - four.thread_rank() + four.size() - 1];
    cg::sync(block);
    y[6] = own[block.size() - 1] + 1ll * warp.meta_group_size() + cg::this_grid().thread_rank();"""
    scan = X.reshape(-1, 8).cumsum(axis=1).reshape(WARPS.shape)
    check(
        clyoke,
        body,
        of_tiles(32, np.sum),
        of_tiles(8, np.max),
        scan + 10000 * (scan - WARPS),
        ballot(WARPS > 0) >> (LANE // 8 * 8) & 255,
        WARPS[:, LANE // 8 * 8 + 1] + LANE % 8 + 10 * (LANE // 8),
        WARPS[:, LANE | 3],
        (np.repeat(X[95::96], 96) + 3 + np.arange(len(X))).reshape(WARPS.shape),
        anywhere=True,
    )


def test_a_grid_cannot_be_synchronised(clyoke):
    message = clyoke.error(source(clyoke, "y[0] = x;\n cg::this_grid().sync();", 1), "x.npy")
    assert "k.cu:10: " in message
    assert "synchronisation of a grid" in message
