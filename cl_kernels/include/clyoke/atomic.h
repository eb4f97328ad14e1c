// Atomic additions of floats and doubles, in global or local memory. Each gives the old value.
//
//   float atomic_add_float(volatile float* total, float value)
//   double atomic_add_double(volatile double* total, double value)
//
// These bodies serve a kernel that goes to the driver as written. clyoke's compiler takes a call
// for one atomic operation, and prints its own.
#pragma once

#define CLYOKE_ATOMIC_ADD(type, space)                                \
  static inline __attribute__((overloadable)) type atomic_add_##type( \
      volatile space type* total, type value)

// NVIDIA's GPUs have an instruction for it. All operands are passed as words, since no other
// compiler can read the constraints for floats and for 64 bits.
#define CLYOKE_FLOAT_BY_PTX(space)                                               \
  {                                                                              \
    const uint2 at = as_uint2((ulong)total);                                     \
    uint old;                                                                    \
    __asm__ __volatile__("{ .reg .b64 at; mov.b64 at, {%1, %2};"                 \
                         " atom." space ".add.f32 %0, [at], %3; }"               \
                         : "=r"(old) : "r"(at.x), "r"(at.y), "r"(as_uint(value)) \
                         : "memory");                                            \
    return as_float(old);                                                        \
  }
#define CLYOKE_DOUBLE_BY_PTX(space)                                                        \
  {                                                                                        \
    const uint2 at = as_uint2((ulong)total), bits = as_uint2(value);                       \
    uint low, high;                                                                        \
    __asm__ __volatile__("{ .reg .b64 at, x; mov.b64 at, {%2, %3}; mov.b64 x, {%4, %5};"   \
                         " atom." space ".add.f64 x, [at], x; mov.b64 {%0, %1}, x; }"      \
                         : "=r"(low), "=r"(high)                                           \
                         : "r"(at.x), "r"(at.y), "r"(bits.x), "r"(bits.y) : "memory");     \
    return as_double((uint2)(low, high));                                                  \
  }

// Bits are compared, since a NaN equals nothing.
#define CLYOKE_BY_SWAP(type, space, bits, swap)                                                   \
  {                                                                                               \
    bits seen = as_##bits(*total), expected;                                                      \
    do {                                                                                          \
      expected = seen;                                                                            \
      seen = swap((volatile space bits*)total, expected, as_##bits(as_##type(expected) + value)); \
    } while (seen != expected);                                                                   \
    return as_##type(seen);                                                                       \
  }

#ifdef CLYOKE_COMPUTE_CAPABILITY
CLYOKE_ATOMIC_ADD(float, global) CLYOKE_FLOAT_BY_PTX("global")
CLYOKE_ATOMIC_ADD(float, local) CLYOKE_FLOAT_BY_PTX("shared")
#else
CLYOKE_ATOMIC_ADD(float, global) CLYOKE_BY_SWAP(float, global, uint, atomic_cmpxchg)
CLYOKE_ATOMIC_ADD(float, local) CLYOKE_BY_SWAP(float, local, uint, atomic_cmpxchg)
#endif

#if CLYOKE_COMPUTE_CAPABILITY >= 60
CLYOKE_ATOMIC_ADD(double, global) CLYOKE_DOUBLE_BY_PTX("global")
CLYOKE_ATOMIC_ADD(double, local) CLYOKE_DOUBLE_BY_PTX("shared")
#elif defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
CLYOKE_ATOMIC_ADD(double, global) CLYOKE_BY_SWAP(double, global, ulong, atom_cmpxchg)
CLYOKE_ATOMIC_ADD(double, local) CLYOKE_BY_SWAP(double, local, ulong, atom_cmpxchg)
#endif

#undef CLYOKE_ATOMIC_ADD
#undef CLYOKE_FLOAT_BY_PTX
#undef CLYOKE_DOUBLE_BY_PTX
#undef CLYOKE_BY_SWAP
