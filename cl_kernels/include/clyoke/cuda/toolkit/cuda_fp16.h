#pragma once

__CLYOKE_DECLARE float __clyoke_load_half(size_t, const unsigned short*)
    __CLYOKE_OPENCL(vload_half, mPKDh);
__CLYOKE_DECLARE void __clyoke_store_half(float, size_t, unsigned short*)
    __CLYOKE_OPENCL(vstore_half_rte, fmPDh);

__CLYOKE_INLINE float __clyoke_from_half(unsigned short __bits) {
  return __clyoke_load_half(0, &__bits);
}
__CLYOKE_INLINE unsigned short __clyoke_to_half(float __value) {
  unsigned short __bits;
  __clyoke_store_half(__value, 0, &__bits);
  return __bits;
}

__CLYOKE_SHORT_FLOAT(__attribute__((__annotate__("half"))), __half, __clyoke_from_half,
                     __clyoke_to_half)
__CLYOKE_VECTOR(half, 2, 4) __half2 {
  __half x, y;
  __half2() = default;
  __CLYOKE_DECLARE __half2(__half __a, __half __b) : x(__a), y(__b) {}
};
typedef __half half;
typedef __half2 half2;

#define __CLYOKE_ONE __half
#define __CLYOKE_PAIR __half2
#define __CLYOKE_NAME(before, after) before##half##after
#include "../short_floats.h"

__CLYOKE_INLINE __half2 __half2half2(__half __a) { return {__a, __a}; }
