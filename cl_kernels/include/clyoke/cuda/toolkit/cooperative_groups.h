// Cooperative groups: blocks, tiles of a warp, and the threads of a warp that run together.
// A grid tells its threads their ranks, and cannot be synchronised.
#pragma once

namespace cooperative_groups {

__device__ inline unsigned __block_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__device__ inline unsigned __block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline unsigned __lanes_below() { return (1u << __block_rank() % 32) - 1; }

/// Any of the groups below. Which one it is gets decided once calls are inlined.
class thread_group {
 public:
  enum __Kind { __whole_block, __tile, __coalesced };
  __device__ thread_group(__Kind __kind, unsigned __lanes, unsigned __rank, unsigned __size)
      : __kind_(__kind), __lanes_(__lanes), __rank_(__rank), __size_(__size) {}

  __device__ unsigned long long thread_rank() const { return __rank_; }
  __device__ unsigned long long num_threads() const { return __size_; }
  __device__ unsigned long long size() const { return __size_; }
  __device__ void sync() const {
    if (__kind_ == __whole_block) {
      __syncthreads();
    } else {
      __syncwarp(__lanes_);
    }
  }

  __Kind __kind_;
  unsigned __lanes_, __rank_, __size_;
};

class thread_block : public thread_group {
 public:
  __device__ thread_block() : thread_group(__whole_block, ~0u, __block_rank(), __block_size()) {}

  struct arrival_token {};
  __device__ static void sync() { __syncthreads(); }
  __device__ static arrival_token barrier_arrive() { return {}; }
  __device__ static void barrier_wait(arrival_token&&) { __syncthreads(); }
  __device__ static unsigned thread_rank() { return __block_rank(); }
  __device__ static unsigned num_threads() { return __block_size(); }
  __device__ static unsigned size() { return __block_size(); }
  __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  __device__ static dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  __device__ static dim3 group_dim() { return dim_threads(); }
};

class grid_group {
 public:
  __device__ static bool is_valid() { return true; }
  __device__ static void sync() { __clyoke_refuse("the synchronisation of a grid"); }
  __device__ static unsigned long long block_rank() {
    return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  __device__ static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  __device__ static unsigned long long thread_rank() { return block_rank() * __block_size() + __block_rank(); }
  __device__ static unsigned long long num_threads() { return num_blocks() * __block_size(); }
  __device__ static unsigned long long size() { return num_threads(); }
  __device__ static dim3 block_index() { return thread_block::group_index(); }
  __device__ static dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  __device__ static dim3 group_dim() { return dim_blocks(); }
};

/// Some lanes of one warp. `__Self` says how its ranks map to lanes.
template <class __Self>
class __lane_group : public thread_group {
 public:
  __device__ __lane_group(const thread_group& __own, unsigned __index, unsigned __siblings)
      : thread_group(__own), __index_(__index), __siblings_(__siblings) {}

  __device__ void sync() const { __syncwarp(__lanes_); }
  __device__ unsigned thread_rank() const { return __rank_; }
  __device__ unsigned meta_group_rank() const { return __index_; }
  __device__ unsigned meta_group_size() const { return __siblings_; }

  __device__ int any(int __vote) const { return __any_sync(__lanes_, __vote); }
  __device__ int all(int __vote) const { return __all_sync(__lanes_, __vote); }
  __device__ unsigned ballot(int __vote) const { return __as_ranks(__ballot_sync(__lanes_, __vote)); }
  template <class __T>
  __device__ unsigned match_any(__T __value) const {
    return __as_ranks(__match_any_sync(__lanes_, __value));
  }
  template <class __T>
  __device__ unsigned match_all(__T __value, int& __holds) const {
    return __as_ranks(__match_all_sync(__lanes_, __value, &__holds));
  }

  unsigned __index_, __siblings_;

 private:
  __device__ unsigned __as_ranks(unsigned __lanes) const {
    return static_cast<const __Self*>(this)->__ranks_of(__lanes);
  }
};

/// The tile of `__size` threads that this one is in.
__device__ inline thread_group __tile_of(unsigned __size) {
  const unsigned __lane = __block_rank() % 32;
  const unsigned __lanes = __size >= 32 ? ~0u : (1u << __size) - 1 << (__lane & ~(__size - 1));
  return {thread_group::__tile, __lanes, __lane & (__size - 1), __size};
}

template <unsigned __size, class __Parent = void>
class thread_block_tile;

template <unsigned __size>
class thread_block_tile<__size, void> : public __lane_group<thread_block_tile<__size>> {
  using __Base = __lane_group<thread_block_tile>;

 public:
  __device__ thread_block_tile(unsigned __parent_rank, unsigned __parent_size)
      : __Base(__tile_of(__size), __parent_rank / __size, (__parent_size + __size - 1) / __size) {
    if (__size > 32) __clyoke_refuse("a tile of more than 32 threads");
  }

  __device__ static constexpr unsigned num_threads() { return __size; }
  __device__ static constexpr unsigned size() { return __size; }
  template <class __T>
  __device__ __T shfl(__T __value, int __rank) const {
    return __shfl_sync(this->__lanes_, __value, __rank, __size);
  }
  template <class __T>
  __device__ __T shfl_up(__T __value, unsigned __distance) const {
    return __shfl_up_sync(this->__lanes_, __value, __distance, __size);
  }
  template <class __T>
  __device__ __T shfl_down(__T __value, unsigned __distance) const {
    return __shfl_down_sync(this->__lanes_, __value, __distance, __size);
  }
  template <class __T>
  __device__ __T shfl_xor(__T __value, unsigned __flipped) const {
    return __shfl_xor_sync(this->__lanes_, __value, __flipped, __size);
  }

  __device__ unsigned __ranks_of(unsigned __lanes) const {
    return __lanes >> (__block_rank() % 32 & ~(__size - 1));
  }
};

template <unsigned __size, class __Parent>
class thread_block_tile : public thread_block_tile<__size> {
 public:
  using thread_block_tile<__size>::thread_block_tile;
};

class coalesced_group : public __lane_group<coalesced_group> {
 public:
  __device__ explicit coalesced_group(unsigned __lanes, unsigned __index = 0, unsigned __siblings = 1)
      : __lane_group({__coalesced, __lanes, __count(__lanes & __lanes_below()), __count(__lanes)},
                     __index, __siblings) {}

  __device__ unsigned num_threads() const { return __size_; }
  __device__ unsigned size() const { return __size_; }
  template <class __T>
  __device__ __T shfl(__T __value, unsigned __rank) const {
    return __shfl_sync(__lanes_, __value, __lane_of(__rank));
  }
  template <class __T>
  __device__ __T shfl_up(__T __value, unsigned __distance) const {
    return shfl(__value, __distance <= __rank_ ? __rank_ - __distance : __rank_);
  }
  template <class __T>
  __device__ __T shfl_down(__T __value, unsigned __distance) const {
    return shfl(__value, __distance < __size_ - __rank_ ? __rank_ + __distance : __rank_);
  }

  __device__ unsigned __ranks_of(unsigned __lanes) const {
    unsigned __ranks = 0;
    for (unsigned __rest = __lanes & __lanes_; __rest != 0; __rest &= __rest - 1) {
      __ranks |= 1u << __count(__lanes_ & ((__rest & -__rest) - 1));
    }
    return __ranks;
  }

 private:
  __device__ static unsigned __count(unsigned __bits) { return __builtin_popcount(__bits); }
  /// By bisection.
  __device__ unsigned __lane_of(unsigned __rank) const {
    unsigned __lane = 0;
    for (unsigned __step = 16; __step > 0; __step /= 2) {
      if (__count(__lanes_ & ((1u << (__lane + __step)) - 1)) <= __rank) __lane += __step;
    }
    return __lane;
  }
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block_tile<1> this_thread() { return {0, 1}; }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned __size, class __Parent>
__device__ thread_block_tile<__size, __Parent> tiled_partition(const __Parent& __parent) {
  static_assert(__size > 0 && (__size & (__size - 1)) == 0, "a tile's size is a power of two");
  return {unsigned(__parent.thread_rank()), unsigned(__parent.size())};
}

__device__ inline coalesced_group tiled_partition(const coalesced_group& __parent, unsigned __size) {
  const unsigned __index = __parent.thread_rank() / __size;
  return coalesced_group(__match_any_sync(__parent.__lanes_, __index), __index,
                         (__parent.size() + __size - 1) / __size);
}

__device__ inline thread_group tiled_partition(const thread_group& __parent, unsigned __size) {
  if (__parent.__kind_ != thread_group::__coalesced) return __tile_of(__size);
  return tiled_partition(coalesced_group(__parent.__lanes_), __size);
}

template <class __Self>
__device__ coalesced_group binary_partition(const __lane_group<__Self>& __parent, bool __side) {
  const unsigned __own = __ballot_sync(__parent.__lanes_, __side);
  const unsigned __others = __ballot_sync(__parent.__lanes_, !__side);
  const bool __is_split = __own != 0 && __others != 0;
  return coalesced_group(__side ? __own : __others, __is_split && __side, 1 + __is_split);
}

template <class __Self, class __Label>
__device__ coalesced_group labeled_partition(const __lane_group<__Self>& __parent, __Label __label) {
  const unsigned __lanes = __match_any_sync(__parent.__lanes_, __label);
  const unsigned __leaders = __ballot_sync(__parent.__lanes_, (__lanes & __lanes_below()) == 0);
  return coalesced_group(__lanes, __builtin_popcount(__leaders & ((__lanes & -__lanes) - 1)),
                         __builtin_popcount(__leaders));
}

template <class __Group>
__device__ void sync(const __Group& __group) {
  __group.sync();
}
template <class __Group>
__device__ void synchronize(const __Group& __group) {
  __group.sync();
}
template <class __Group>
__device__ auto thread_rank(const __Group& __group) {
  return __group.thread_rank();
}
template <class __Group>
__device__ auto group_size(const __Group& __group) {
  return __group.size();
}

/// Only tiles of several warps would need it.
template <unsigned __most_threads = 1024>
struct block_tile_memory {};
template <unsigned __most_threads>
__device__ thread_block this_thread_block(block_tile_memory<__most_threads>&) {
  return {};
}

}  // namespace cooperative_groups
