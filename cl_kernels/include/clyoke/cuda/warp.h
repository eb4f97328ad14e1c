// What the threads of a warp do together, and the votes of a block. The compiler knows the
// clyoke_warp_ functions, which work on 32 bits and take a mask of lanes first.

__CLYOKE_DECLARE unsigned __clyoke_ballot(unsigned, unsigned) __CLYOKE_OPENCL(clyoke_warp_ballot, jj);
__CLYOKE_DECLARE unsigned __clyoke_match(unsigned, unsigned) __CLYOKE_OPENCL(clyoke_warp_match, jj);
__CLYOKE_DECLARE unsigned __clyoke_active(unsigned) __CLYOKE_OPENCL(clyoke_warp_active, j);
__CLYOKE_DECLARE void __clyoke_sync(unsigned) __CLYOKE_OPENCL(clyoke_warp_sync, j);

__CLYOKE_INLINE unsigned __activemask() { return __clyoke_active(~0u); }
__CLYOKE_INLINE void __syncwarp(unsigned __mask = ~0u) { __clyoke_sync(__mask); }

__CLYOKE_INLINE unsigned __ballot_sync(unsigned __mask, int __vote) { return __clyoke_ballot(__mask, __vote); }
__CLYOKE_INLINE int __any_sync(unsigned __mask, int __vote) { return __ballot_sync(__mask, __vote) != 0; }
__CLYOKE_INLINE int __all_sync(unsigned __mask, int __vote) { return __ballot_sync(__mask, !__vote) == 0; }
__CLYOKE_INLINE int __uni_sync(unsigned __mask, int __vote) {
  return __all_sync(__mask, __vote) | __all_sync(__mask, !__vote);
}

// The forms without a mask are those of CUDA 8.
__CLYOKE_INLINE unsigned __ballot(int __vote) { return __ballot_sync(__activemask(), __vote); }
__CLYOKE_INLINE int __any(int __vote) { return __any_sync(__activemask(), __vote); }
__CLYOKE_INLINE int __all(int __vote) { return __all_sync(__activemask(), __vote); }

// Any value goes from lane to lane as words.
template <class __T>
struct __clyoke_words {
  static constexpr unsigned __count = (sizeof(__T) + 3) / 4;
  unsigned __word[__count] = {};

  __CLYOKE_DECLARE explicit __clyoke_words(const __T& __value) { __builtin_memcpy(__word, &__value, sizeof(__T)); }

  // Recursion, unlike a loop, leaves the words in registers.
  template <unsigned __first = 0, class __Visit>
  __CLYOKE_INLINE void __each(__Visit __visit) {
    __visit(__word[__first]);
    if constexpr (__first + 1 < __count) __each<__first + 1>(__visit);
  }
};

#define __CLYOKE_SHUFFLE(name, operation)                                                            \
  __CLYOKE_DECLARE unsigned __clyoke_##operation(unsigned, unsigned, unsigned, unsigned)                   \
      __CLYOKE_OPENCL(clyoke_warp_##operation, jjjj);                                                \
  template <class __T>                                                                               \
  __CLYOKE_INLINE __T name##_sync(unsigned __mask, __T __value, unsigned __lane, int __width = 32) {   \
    __clyoke_words<__T> __words(__value);                                                            \
    __words.__each([&](unsigned& __it) { __it = __clyoke_##operation(__mask, __it, __lane, __width); }); \
    __builtin_memcpy(&__value, __words.__word, sizeof(__T));                                         \
    return __value;                                                                                  \
  }                                                                                                  \
  template <class __T>                                                                               \
  __CLYOKE_INLINE __T name(__T __value, unsigned __lane, int __width = 32) {                           \
    return name##_sync(__activemask(), __value, __lane, __width);                                    \
  }

__CLYOKE_SHUFFLE(__shfl, shuffle)
__CLYOKE_SHUFFLE(__shfl_up, shuffle_up)
__CLYOKE_SHUFFLE(__shfl_down, shuffle_down)
__CLYOKE_SHUFFLE(__shfl_xor, shuffle_xor)

template <class __T>
__CLYOKE_INLINE unsigned __match_any_sync(unsigned __mask, __T __value) {
  unsigned __equal = ~0u;
  __clyoke_words<__T>(__value).__each([&](unsigned __it) { __equal &= __clyoke_match(__mask, __it); });
  return __equal;
}

template <class __T>
__CLYOKE_INLINE unsigned __match_all_sync(unsigned __mask, __T __value, int* __holds) {
  const unsigned __equal = __match_any_sync(__mask, __value);
  *__holds = __equal == __ballot_sync(__mask, 1);
  return *__holds ? __equal : 0;
}

#define __CLYOKE_REDUCE(type, name, operation)                                                                \
  __CLYOKE_DECLARE unsigned __clyoke_reduce_##operation(unsigned, unsigned) __CLYOKE_OPENCL(clyoke_warp_##operation, jj); \
  __CLYOKE_INLINE type name(unsigned __mask, type __value) { return __clyoke_reduce_##operation(__mask, __value); }

__CLYOKE_REDUCE(unsigned, __reduce_add_sync, add)
__CLYOKE_REDUCE(int, __reduce_min_sync, smin)
__CLYOKE_REDUCE(int, __reduce_max_sync, smax)
__CLYOKE_REDUCE(unsigned, __reduce_min_sync, umin)
__CLYOKE_REDUCE(unsigned, __reduce_max_sync, umax)
__CLYOKE_REDUCE(unsigned, __reduce_and_sync, bit_and)
__CLYOKE_REDUCE(unsigned, __reduce_or_sync, bit_or)
__CLYOKE_REDUCE(unsigned, __reduce_xor_sync, bit_xor)
__CLYOKE_INLINE int __reduce_add_sync(unsigned __mask, int __value) { return __clyoke_reduce_add(__mask, __value); }

__device__ inline int __syncthreads_count(int __vote) {
  __shared__ int __votes;
  __syncthreads();
  // Each thread clears it, since any of them may have returned.
  __votes = 0;
  __syncthreads();
  if (__vote) atomicAdd(&__votes, 1);
  __syncthreads();
  return __votes;
}
__device__ inline int __syncthreads_or(int __vote) { return __syncthreads_count(__vote) != 0; }
__device__ inline int __syncthreads_and(int __vote) { return __syncthreads_count(!__vote) == 0; }

#undef __CLYOKE_SHUFFLE
#undef __CLYOKE_REDUCE
