// A thread's place in its launch, and what it waits for.

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;

__CLYOKE_DECLARE void __clyoke_barrier(unsigned flags) __CLYOKE_OPENCL(barrier, j);
__CLYOKE_DECLARE void __clyoke_fence(unsigned flags) __CLYOKE_OPENCL(mem_fence, j);
constexpr unsigned __clyoke_local_and_global = 3;

// Clang has a function of this name, for NVIDIA's GPUs alone.
#define __syncthreads __clyoke_syncthreads
__CLYOKE_INLINE void __syncthreads() { __clyoke_barrier(__clyoke_local_and_global); }

__CLYOKE_INLINE void __threadfence_block() { __clyoke_fence(__clyoke_local_and_global); }
__CLYOKE_INLINE void __threadfence() { __clyoke_fence(__clyoke_local_and_global); }
__CLYOKE_INLINE void __threadfence_system() { __threadfence(); }
__CLYOKE_INLINE void __nanosleep(unsigned) {}
__CLYOKE_INLINE void __trap() { __clyoke_fail(); }

// Only NVIDIA's GPUs have a clock that a kernel can read.
__CLYOKE_INLINE long long clock64() {
  long long ticks;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(ticks));
  return ticks;
}
__CLYOKE_INLINE clock_t clock() { return clock64(); }
