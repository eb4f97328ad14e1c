// Scans over a tile or a coalesced group, and the operators that they and `reduce` take.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define __CLYOKE_OPERATOR(name, result)                               \
  template <class __T>                                                \
  struct name {                                                       \
    __device__ __T operator()(__T __a, __T __b) const { return result; } \
  };
__CLYOKE_OPERATOR(plus, __a + __b)
__CLYOKE_OPERATOR(less, __b < __a ? __b : __a)
__CLYOKE_OPERATOR(greater, __a < __b ? __b : __a)
__CLYOKE_OPERATOR(bit_and, __a & __b)
__CLYOKE_OPERATOR(bit_or, __a | __b)
__CLYOKE_OPERATOR(bit_xor, __a ^ __b)
#undef __CLYOKE_OPERATOR

template <class __Group, class __T, class __Operator = plus<__T>>
__device__ __T inclusive_scan(const __Group& __group, __T __value, __Operator __combine = {}) {
  for (unsigned __distance = 1; __distance < __group.size(); __distance *= 2) {
    const __T __before = __group.shfl_up(__value, __distance);
    if (__distance <= __group.thread_rank()) __value = __combine(__value, __before);
  }
  return __value;
}

template <class __Group, class __T, class __Operator = plus<__T>>
__device__ __T exclusive_scan(const __Group& __group, __T __value, __Operator __combine = {}) {
  const __T __before = __group.shfl_up(inclusive_scan(__group, __value, __combine), 1);
  return __group.thread_rank() == 0 ? __T() : __before;
}

}  // namespace cooperative_groups
