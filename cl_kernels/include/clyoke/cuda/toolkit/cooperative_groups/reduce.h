// Reductions over a tile or a coalesced group. Each of its threads gets the result.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <unsigned __size, class __T, class __Operator>
__device__ auto reduce(const thread_block_tile<__size>& __tile, __T __value, __Operator __combine) {
  decltype(__combine(__value, __value)) __result = __value;
#pragma unroll
  for (unsigned __flipped = __size / 2; __flipped > 0; __flipped /= 2) {
    __result = __combine(__result, __tile.shfl_xor(__result, __flipped));
  }
  return __result;
}

template <class __T, class __Operator>
__device__ auto reduce(const coalesced_group& __group, __T __value, __Operator __combine) {
  const decltype(__combine(__value, __value)) __own = __value;
  return __group.shfl(inclusive_scan(__group, __own, __combine), __group.size() - 1);
}

}  // namespace cooperative_groups
