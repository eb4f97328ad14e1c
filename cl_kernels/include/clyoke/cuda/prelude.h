// What nvcc gives every file without being asked. The headers that a file must include itself are in
// toolkit/. Those come after the user's macros, so they use only reserved names.

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
#define __linux__ 1
#define __unix__ 1

#define __global__ __attribute__((__global__))
#define __device__ __attribute__((__device__))
#define __host__ __attribute__((__host__))
#define __shared__ __attribute__((__shared__))
#define __constant__ __attribute__((__constant__))
#define __managed__ __device__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(threads, ...) __attribute__((__launch_bounds__(threads)))
#define __maxnreg__(count)

// Makes a declaration stand for a built-in function of OpenCL C. The codes are those that the Itanium
// ABI has for its parameters.
#define __CLYOKE_OPENCL(name, codes) __asm__("opencl." #name "." #codes)
#define __CLYOKE_PURE(name, codes) __asm__("opencl." #name "." #codes) __attribute__((__const__))
#define __CLYOKE_DECLARE __host__ __device__
#define __CLYOKE_INLINE __host__ __device__ inline

// A kernel that still reaches one of these after inlining cannot run.
__CLYOKE_DECLARE void __clyoke_refuse(const char* feature) __asm__("clyoke.refuse");
[[noreturn]] __CLYOKE_DECLARE void __clyoke_broken(const char* message) __asm__("clyoke.broken");

#include "c_library.h"
#include "type_traits.h"
#include "vectors.h"
#include "threads.h"
#include "math_functions.h"
#include "intrinsics.h"
#include "atomics.h"
#include "warp.h"
#include "std.h"
