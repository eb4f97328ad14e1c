// The functions of a float of 16 bits and its pair, which compute in float. The including header has
// defined these:
//   __CLYOKE_ONE, __CLYOKE_PAIR    the types
//   __CLYOKE_NAME(before, after)   a function's name, with "half" or "bfloat16" in the middle

__CLYOKE_INLINE float __CLYOKE_NAME(__, 2float)(__CLYOKE_ONE __a) { return __a; }
__CLYOKE_INLINE __CLYOKE_ONE __CLYOKE_NAME(__float2, )(float __a) { return __a; }
__CLYOKE_INLINE __CLYOKE_ONE __CLYOKE_NAME(__float2, _rn)(float __a) { return __a; }
__CLYOKE_INLINE __CLYOKE_ONE __CLYOKE_NAME(__double2, )(double __a) { return __a; }
__CLYOKE_INLINE __CLYOKE_ONE __CLYOKE_NAME(__int2, _rn)(int __a) { return __a; }
__CLYOKE_INLINE __CLYOKE_ONE __CLYOKE_NAME(__uint2, _rn)(unsigned __a) { return __a; }
__CLYOKE_INLINE int __CLYOKE_NAME(__, 2int_rn)(__CLYOKE_ONE __a) { return __float2int_rn(__a); }
__CLYOKE_INLINE int __CLYOKE_NAME(__, 2int_rz)(__CLYOKE_ONE __a) { return __float2int_rz(__a); }
__CLYOKE_INLINE short __CLYOKE_NAME(__, _as_short)(__CLYOKE_ONE __a) { return __a.__x; }
__CLYOKE_INLINE unsigned short __CLYOKE_NAME(__, _as_ushort)(__CLYOKE_ONE __a) { return __a.__x; }
__CLYOKE_BIT_CAST(__CLYOKE_NAME(__short_as_, ), __CLYOKE_ONE, short)
__CLYOKE_BIT_CAST(__CLYOKE_NAME(__ushort_as_, ), __CLYOKE_ONE, unsigned short)

__CLYOKE_INLINE __CLYOKE_PAIR __CLYOKE_NAME(make_, 2)(__CLYOKE_ONE __a, __CLYOKE_ONE __b) {
  return {__a, __b};
}
__CLYOKE_INLINE __CLYOKE_PAIR __CLYOKE_NAME(__halves2, 2)(__CLYOKE_ONE __a, __CLYOKE_ONE __b) {
  return {__a, __b};
}
__CLYOKE_INLINE __CLYOKE_PAIR __CLYOKE_NAME(__floats2, 2_rn)(float __a, float __b) {
  return {__a, __b};
}
__CLYOKE_INLINE __CLYOKE_PAIR __CLYOKE_NAME(__float2, 2_rn)(float __a) { return {__a, __a}; }
__CLYOKE_INLINE __CLYOKE_PAIR __CLYOKE_NAME(__float22, 2_rn)(float2 __a) { return {__a.x, __a.y}; }
__CLYOKE_INLINE float2 __CLYOKE_NAME(__, 22float2)(__CLYOKE_PAIR __a) { return {__a.x, __a.y}; }
__CLYOKE_INLINE __CLYOKE_ONE __CLYOKE_NAME(__low2, )(__CLYOKE_PAIR __a) { return __a.x; }
__CLYOKE_INLINE __CLYOKE_ONE __CLYOKE_NAME(__high2, )(__CLYOKE_PAIR __a) { return __a.y; }
__CLYOKE_INLINE __CLYOKE_PAIR __CLYOKE_NAME(__low2, 2)(__CLYOKE_PAIR __a) { return {__a.x, __a.x}; }
__CLYOKE_INLINE __CLYOKE_PAIR __CLYOKE_NAME(__high2, 2)(__CLYOKE_PAIR __a) { return {__a.y, __a.y}; }
__CLYOKE_INLINE __CLYOKE_PAIR __lowhigh2highlow(__CLYOKE_PAIR __a) { return {__a.y, __a.x}; }
__CLYOKE_INLINE float __low2float(__CLYOKE_PAIR __a) { return __a.x; }
__CLYOKE_INLINE float __high2float(__CLYOKE_PAIR __a) { return __a.y; }

#ifndef __CLYOKE_SHORT_UNARY
#define __CLYOKE_SHORT_UNARY(name, of_pair, function)                                    \
  __CLYOKE_INLINE __CLYOKE_ONE name(__CLYOKE_ONE __a) { return function(float(__a)); }   \
  __CLYOKE_INLINE __CLYOKE_PAIR of_pair(__CLYOKE_PAIR __a) { return {name(__a.x), name(__a.y)}; }
#define __CLYOKE_SHORT_FUNCTION(name) __CLYOKE_SHORT_UNARY(h##name, h2##name, name)
#define __CLYOKE_SHORT_BINARY(name, of_pair, result)                                      \
  __CLYOKE_INLINE __CLYOKE_ONE name(__CLYOKE_ONE __p, __CLYOKE_ONE __q) {                 \
    const float __a = __p, __b = __q;                                                     \
    return result;                                                                        \
  }                                                                                       \
  __CLYOKE_INLINE __CLYOKE_PAIR of_pair(__CLYOKE_PAIR __a, __CLYOKE_PAIR __b) {           \
    return {name(__a.x, __b.x), name(__a.y, __b.y)};                                      \
  }
#define __CLYOKE_SHORT_OPERATOR(T, symbol, name)                                       \
  template <class __Both> /* With a float on one side, the result is a float. */       \
  __CLYOKE_INLINE std::enable_if_t<__is_same(__Both, T), T>                            \
  operator symbol(const __Both& __a, const __Both& __b) { return name(__a, __b); }     \
  __CLYOKE_INLINE T& operator symbol##=(T& __a, const T& __b) { return __a = name(__a, __b); }
#define __CLYOKE_SHORT_ARITHMETIC(symbol, name, of_pair)  \
  __CLYOKE_SHORT_BINARY(name, of_pair, __a symbol __b)    \
  __CLYOKE_SHORT_OPERATOR(__CLYOKE_ONE, symbol, name)     \
  __CLYOKE_SHORT_OPERATOR(__CLYOKE_PAIR, symbol, of_pair)
#define __CLYOKE_SHORT_COMPARISON(name, test)                                                 \
  __CLYOKE_INLINE bool __h##name(__CLYOKE_ONE __p, __CLYOKE_ONE __q) {                        \
    const float __a = __p, __b = __q;                                                         \
    return test;                                                                              \
  }                                                                                           \
  __CLYOKE_INLINE __CLYOKE_PAIR __h##name##2(__CLYOKE_PAIR __a, __CLYOKE_PAIR __b) {          \
    return {__h##name(__a.x, __b.x), __h##name(__a.y, __b.y)};                                \
  }
#endif

__CLYOKE_SHORT_ARITHMETIC(+, __hadd, __hadd2)
__CLYOKE_SHORT_ARITHMETIC(-, __hsub, __hsub2)
__CLYOKE_SHORT_ARITHMETIC(*, __hmul, __hmul2)
__CLYOKE_SHORT_ARITHMETIC(/, __hdiv, __h2div)
__CLYOKE_SHORT_BINARY(__hmin, __hmin2, fminf(__a, __b))
__CLYOKE_SHORT_BINARY(__hmax, __hmax2, fmaxf(__a, __b))
__CLYOKE_SHORT_UNARY(__habs, __habs2, fabsf)
__CLYOKE_SHORT_UNARY(__hneg, __hneg2, -)
__CLYOKE_SHORT_UNARY(hrcp, h2rcp, 1 /)
__CLYOKE_SHORT_FUNCTION(ceil) __CLYOKE_SHORT_FUNCTION(cos) __CLYOKE_SHORT_FUNCTION(exp)
__CLYOKE_SHORT_FUNCTION(exp10) __CLYOKE_SHORT_FUNCTION(exp2) __CLYOKE_SHORT_FUNCTION(floor)
__CLYOKE_SHORT_FUNCTION(log) __CLYOKE_SHORT_FUNCTION(log10) __CLYOKE_SHORT_FUNCTION(log2)
__CLYOKE_SHORT_FUNCTION(rint) __CLYOKE_SHORT_FUNCTION(rsqrt) __CLYOKE_SHORT_FUNCTION(sin)
__CLYOKE_SHORT_FUNCTION(sqrt) __CLYOKE_SHORT_FUNCTION(tanh) __CLYOKE_SHORT_FUNCTION(trunc)
__CLYOKE_SHORT_COMPARISON(eq, __a == __b)
__CLYOKE_SHORT_COMPARISON(ne, __a < __b || __a > __b)
__CLYOKE_SHORT_COMPARISON(lt, __a < __b)
__CLYOKE_SHORT_COMPARISON(le, __a <= __b)
__CLYOKE_SHORT_COMPARISON(gt, __a > __b)
__CLYOKE_SHORT_COMPARISON(ge, __a >= __b)

__CLYOKE_INLINE __CLYOKE_ONE operator-(const __CLYOKE_ONE& __a) { return __hneg(__a); }
__CLYOKE_INLINE __CLYOKE_PAIR operator-(const __CLYOKE_PAIR& __a) { return __hneg2(__a); }
__CLYOKE_INLINE bool __hisnan(__CLYOKE_ONE __a) { return isnan(float(__a)); }
__CLYOKE_INLINE int __hisinf(__CLYOKE_ONE __a) { return (__a == INFINITY) - (__a == -INFINITY); }

__CLYOKE_INLINE __CLYOKE_ONE __hfma(__CLYOKE_ONE __a, __CLYOKE_ONE __b, __CLYOKE_ONE __c) {
  // The product is exact. The sum is rounded to odd, so that rounding it again does no harm.
  const float __product = float(__a) * float(__b), __rest = __c, __sum = __product + __rest;
  const float __lack = fabsf(__product) > fabsf(__rest) ? __rest - (__sum - __product)
                                                        : __product - (__sum - __rest);
  return __clyoke_to_odd(__sum, __lack);
}
__CLYOKE_INLINE __CLYOKE_PAIR __hfma2(__CLYOKE_PAIR __a, __CLYOKE_PAIR __b, __CLYOKE_PAIR __c) {
  return {__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)};
}

__CLYOKE_INLINE __CLYOKE_ONE atomicAdd(__CLYOKE_ONE* __at, __CLYOKE_ONE __value) {
  __CLYOKE_ONE __old = *__at;
  for (unsigned short __expected = ~__old.__x; __expected != __old.__x;) {
    __expected = __old.__x;
    __old.__x = atomicCAS(&__at->__x, __expected, __hadd(__old, __value).__x);
  }
  return __old;
}
// As in CUDA, each of the two is added by itself.
__CLYOKE_INLINE __CLYOKE_PAIR atomicAdd(__CLYOKE_PAIR* __at, __CLYOKE_PAIR __value) {
  return {atomicAdd(&__at->x, __value.x), atomicAdd(&__at->y, __value.y)};
}

#undef __CLYOKE_ONE
#undef __CLYOKE_PAIR
#undef __CLYOKE_NAME
