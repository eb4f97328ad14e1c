#pragma once

__CLYOKE_INLINE float __clyoke_from_bfloat16(unsigned short __bits) {
  return __uint_as_float(unsigned(__bits) << 16);
}
__CLYOKE_INLINE unsigned short __clyoke_to_bfloat16(float __value) {
  const unsigned __bits = __float_as_uint(__value);
  return isnan(__value) ? 0x7fff : (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
}

// No file format has this type, so its arrays hold its bits.
__CLYOKE_SHORT_FLOAT(__attribute__((__annotate__("ushort"))), __nv_bfloat16, __clyoke_from_bfloat16,
                     __clyoke_to_bfloat16)
__CLYOKE_VECTOR(ushort, 2, 4) __nv_bfloat162 {
  __nv_bfloat16 x, y;
  __nv_bfloat162() = default;
  __CLYOKE_DECLARE __nv_bfloat162(__nv_bfloat16 __a, __nv_bfloat16 __b) : x(__a), y(__b) {}
};
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define __CLYOKE_ONE __nv_bfloat16
#define __CLYOKE_PAIR __nv_bfloat162
#define __CLYOKE_NAME(before, after) before##bfloat16##after
#include "../short_floats.h"

__CLYOKE_INLINE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 __a) { return {__a, __a}; }
