"""What the threads of a warp do together: in lockstep on a CPU, and in local memory on a GPU."""

import os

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
        # The compiler of Intel's CPU runtime crashes on this kernel's form for GPUs.
        anywhere="TEST_DRIVER" not in os.environ,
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


def test_part_of_a_warp(clyoke):
    body = """unsigned mask = __ballot_sync(all, x > 0);
    if (x > 0) {
      y[0] = __shfl_sync(mask, x, __ffs(mask) - 1);
      y[1] = __ballot_sync(mask, x & 1);
    }
    int turns = 0;
    for (int left = x & 7; __any_sync(all, left > 0); left--) turns++;
    y[2] = turns;
    if (lane >= 20) return;
    y[3] = __reduce_add_sync(0xfffff, x);"""
    is_in = WARPS > 0
    check(
        clyoke,
        body,
        is_in * np.take_along_axis(WARPS, is_in.argmax(axis=1)[:, None], axis=1),
        is_in * ballot(is_in & WARPS),
        (WARPS & 7).max(axis=1, keepdims=True),
        (LANE < 20) * WARPS[:, :20].sum(axis=1, keepdims=True),
    )


def test_threads_meet_from_different_branches(clyoke):
    body = """__shared__ int own[96];
    for (int turn = 0; turn < 2; turn++) {
      if (x > 0) {
        y[0] += 2 * __shfl_xor_sync(all, x, 1);
        own[thread] = x;
        __syncwarp();
        y[1] = own[thread ^ 2];
      } else {
        // These come one call later than the others.
        __syncwarp(1u << lane);
        y[0] += 3 * __shfl_xor_sync(all, x + 1, 1);
        own[thread] = -x;
        __syncwarp();
        y[1] = -own[thread ^ 2];
      }
      __syncwarp();
    }
    int sum = x;
    if (lane % 3 == 0) {
      for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(all, sum, step);
      y[2] = sum;
    } else {
      for (int shift = 4; shift >= 0; shift--) sum += __shfl_xor_sync(all, sum, 1 << shift);
      y[2] = -sum;
    }"""
    is_first = WARPS > 0
    check(
        clyoke,
        body,
        2 * np.where(is_first, 2, 3) * (WARPS + ~is_first)[:, LANE ^ 1],
        np.where(is_first, 1, -1) * abs(WARPS)[:, LANE ^ 2],
        np.where(LANE % 3 == 0, 1, -1) * of_tiles(32, np.sum),
    )


VOLATILE_REDUCTION = """__shared__ int sums[64];
    sums[thread] = x;
    __syncthreads();
    if (thread < 32) {
      volatile int* s = sums;
      for (int step = 32; step > 0; step /= 2) s[thread] += s[thread + step];
    }
    __syncthreads();
    y[0] = sums[0];"""


def test_the_old_volatile_reduction(clyoke):
    check(clyoke, VOLATILE_REDUCTION, of_tiles(64, np.sum), launch=("--block", 64))


def test_volatile_memory_passes_values_on_any_device_if_the_whole_block_takes_part(clyoke):
    body = """__shared__ volatile int own[96];
    own[thread] = x;
    own[thread] = own[thread ^ 1] + 1;
    y[0] = own[thread ^ 4];"""
    check(clyoke, body, WARPS[:, LANE ^ 5] + 1, anywhere=True)


@pytest.mark.parametrize(
    ("body", "line"),
    [(VOLATILE_REDUCTION, 14), ("if (thread < 32)\n y[0] = __reduce_add_sync(all, x);", 10)],
    ids=["volatile", "one warp"],
)
def test_another_gpu_is_left_out_where_only_part_of_a_block_works_together(clyoke, body, line):
    job = source(clyoke, body, 1), "x.npy", "--block", 64
    message = clyoke.error(*job, "--device", "gpu", env=WITH_GPU)
    assert f"k.cu:{line}: " in message
    assert "only part of the block" in message
    assert clyoke.run(*job, "--chunk", 64, env=WITH_GPU) == clyoke.run(*job, *ONE_DEVICE)


def test_all_warps_read_a_value_after_a_barrier_before_it_is_reused(clyoke):
    body = """__shared__ int own[3];
    if (thread == 0) own[0] = x;
    __syncthreads();
    int first = own[0];
    y[0] = first;
    if (lane == 0) own[thread / 32] = x + 1;
    __syncthreads();
    y[1] = own[thread / 32];"""
    check(clyoke, body, np.repeat(X[::96], 3)[:, None], WARPS[:, :1] + 1, anywhere=True)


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


def test_groups_of_scattered_threads(clyoke):
    body = """auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto side = cg::binary_partition(warp, x > 0);
    y[0] = cg::reduce(side, x, cg::plus<int>());
    y[1] = side.thread_rank();
    y[2] = cg::labeled_partition(warp, x & 3).size();
    if (x > 0) {
      cg::coalesced_group active = cg::coalesced_threads();
      y[3] = active.shfl(x, active.thread_rank()) + (active.ballot(1) + 1ull == 1ull << active.size());
    }"""
    is_in = WARPS > 0
    is_with = is_in[:, :, None] == is_in[:, None, :]
    check(
        clyoke,
        body,
        (is_with * WARPS[:, None, :]).sum(axis=2),
        np.tril(is_with, -1).sum(axis=2),
        (WARPS[:, :, None] & 3 == WARPS[:, None, :] & 3).sum(axis=2),
        is_in * (WARPS + 1),
    )


def test_a_grid_cannot_be_synchronised(clyoke):
    message = clyoke.error(source(clyoke, "y[0] = x;\n cg::this_grid().sync();", 1), "x.npy")
    assert "k.cu:10: " in message
    assert "synchronisation of a grid" in message


@pytest.mark.parametrize(
    "locked",
    [
        "while (atomicCAS(&lock[x & 1], 0, 1) != 0) {} WORK; atomicExch(&lock[x & 1], 0);",
        """for (bool done = false; !done;) {
             if (atomicExch(lock, 1) == 0) { WORK; done = true; __threadfence(); lock[0] = 0; }
           }""",
        """do { while (*(volatile int*)lock) {} } while (atomicCAS(lock, 0, 1));
           WORK;
           if (x > 0) atomicSub(lock, 1); else atomicExch(lock, 0);""",
        "int t = atomicAdd(lock, 1); while (atomicOr(lock + 1, 0) != t) {} WORK; atomicAdd(lock + 1, 1);",
    ],
    ids=["compare and swap", "flag", "test first", "tickets"],
)
def test_threads_of_one_warp_take_turns_at_a_spin_lock(clyoke, locked):
    body = f"""__shared__ int lock[2], sum[2];
      if (thread < 2) lock[thread] = sum[thread] = 0;
      __syncthreads();
      int twice;
      {locked.replace("WORK", "sum[x & 1] += x; twice = 2 * x")}
      __syncthreads();
      y[0] = sum[0] + sum[1];
      y[1] = __shfl_xor_sync(all, twice, 1);"""
    sums = X.reshape(-1, 96).sum(axis=1).repeat(3)[:, None]
    check(clyoke, body, sums, 2 * WARPS[:, LANE ^ 1])
