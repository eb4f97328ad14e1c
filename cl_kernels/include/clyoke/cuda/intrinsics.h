// CUDA's intrinsics for numbers and memory.

// Fast approximations.

__CLYOKE_DECLARE float __expf(float) __CLYOKE_PURE(native_exp, f);
__CLYOKE_DECLARE float __exp10f(float) __CLYOKE_PURE(native_exp10, f);
__CLYOKE_DECLARE float __logf(float) __CLYOKE_PURE(native_log, f);
__CLYOKE_DECLARE float __log2f(float) __CLYOKE_PURE(native_log2, f);
__CLYOKE_DECLARE float __log10f(float) __CLYOKE_PURE(native_log10, f);
__CLYOKE_DECLARE float __sinf(float) __CLYOKE_PURE(native_sin, f);
__CLYOKE_DECLARE float __cosf(float) __CLYOKE_PURE(native_cos, f);
__CLYOKE_DECLARE float __tanf(float) __CLYOKE_PURE(native_tan, f);
__CLYOKE_DECLARE float __tanhf(float) __CLYOKE_PURE(tanh, f);
__CLYOKE_DECLARE float __powf(float, float) __CLYOKE_PURE(native_powr, ff);
__CLYOKE_DECLARE float __fdividef(float, float) __CLYOKE_PURE(native_divide, ff);
__CLYOKE_DECLARE float __frsqrt_rn(float) __CLYOKE_PURE(rsqrt, f);
__CLYOKE_INLINE float fdividef(float x, float y) { return x / y; }
__CLYOKE_INLINE void __sincosf(float x, float* sine, float* cosine) {
  *sine = __sinf(x), *cosine = __cosf(x);
}
__CLYOKE_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
__CLYOKE_INLINE float saturate(float x) { return __saturatef(x); }

// Arithmetic with a stated rounding.

// Keeps drivers from fusing any product and sum that the source has in separate statements.
__CLYOKE_DECLARE void __clyoke_unfused() __asm__("clyoke.unfused");

// From the nearest value, and the sign of what that lacks. A direction of 0 is towards zero.
template <class T>
__CLYOKE_INLINE T __clyoke_round(int direction, T nearest, T lack) {
  if (direction == 0) direction = signbit(nearest) ? 1 : -1;
  return lack * direction > 0 ? nextafter(nearest, direction * T(INFINITY)) : nearest;
}
template <class T>
__CLYOKE_INLINE T __clyoke_add(int direction, T x, T y) {
  __clyoke_unfused();
  // An exact zero is negative when rounding down.
  const T sum = direction < 0 ? -(-x - y) : x + y;
  const bool is_larger = fabs(x) > fabs(y);
  return __clyoke_round(direction, sum, (is_larger ? y : x) - (sum - (is_larger ? x : y)));
}
// These work on fractions, whose remainders cannot underflow.
template <class T>
__CLYOKE_INLINE T __clyoke_multiply(int direction, T x, T y) {
  __clyoke_unfused();
  int of_x, of_y;
  const T product = x * y, a = frexp(x, &of_x), b = frexp(y, &of_y);
  return __clyoke_round(direction, product, fma(a, b, -ldexp(product, -of_x - of_y)));
}
template <class T>
__CLYOKE_INLINE T __clyoke_divide(int direction, T x, T y) {
  int of_x, of_y;
  const T quotient = x / y, a = frexp(x, &of_x), b = frexp(y, &of_y);
  return __clyoke_round(direction, quotient, fma(-ldexp(quotient, of_y - of_x), b, a) * b);
}
template <class T>
__CLYOKE_INLINE T __clyoke_sqrt(int direction, T x) {
  int exponent;
  const T root = sqrt(x), a = frexp(root, &exponent);
  return __clyoke_round(direction, root, fma(-a, a, ldexp(x, -2 * exponent)));
}

#define __CLYOKE_DIRECTED(T, letter, mode, direction)                                              \
  __CLYOKE_INLINE T __##letter##add_##mode(T x, T y) { return __clyoke_add(direction, x, y); }     \
  __CLYOKE_INLINE T __##letter##sub_##mode(T x, T y) { return __clyoke_add(direction, x, -y); }    \
  __CLYOKE_INLINE T __##letter##mul_##mode(T x, T y) { return __clyoke_multiply(direction, x, y); } \
  __CLYOKE_INLINE T __##letter##div_##mode(T x, T y) { return __clyoke_divide(direction, x, y); }  \
  __CLYOKE_INLINE T __##letter##rcp_##mode(T x) { return __clyoke_divide(direction, T(1), x); }    \
  __CLYOKE_INLINE T __##letter##sqrt_##mode(T x) { return __clyoke_sqrt(direction, x); }
#define __CLYOKE_ROUNDED(T, letter)                                                         \
  __CLYOKE_INLINE T __##letter##add_rn(T x, T y) { return __clyoke_unfused(), x + y; }      \
  __CLYOKE_INLINE T __##letter##sub_rn(T x, T y) { return __clyoke_unfused(), x - y; }      \
  __CLYOKE_INLINE T __##letter##mul_rn(T x, T y) { return __clyoke_unfused(), x * y; }      \
  __CLYOKE_INLINE T __##letter##div_rn(T x, T y) { return x / y; }                          \
  __CLYOKE_INLINE T __##letter##rcp_rn(T x) { return 1 / x; }                               \
  __CLYOKE_INLINE T __##letter##sqrt_rn(T x) { return sqrt(x); }                            \
  __CLYOKE_DIRECTED(T, letter, rz, 0)                                                       \
  __CLYOKE_DIRECTED(T, letter, ru, 1)                                                       \
  __CLYOKE_DIRECTED(T, letter, rd, -1)
__CLYOKE_ROUNDED(float, f)
__CLYOKE_ROUNDED(double, d)
__CLYOKE_DECLARE float __fmaf_rn(float, float, float) __CLYOKE_PURE(fma, fff);
__CLYOKE_DECLARE double __fma_rn(double, double, double) __CLYOKE_PURE(fma, ddd);

// Conversions.

#define __CLYOKE_CONVERSIONS(name, To, From, built_in, code)                    \
  __CLYOKE_DECLARE To name##_rn(From) __CLYOKE_PURE(built_in##_rte, code);      \
  __CLYOKE_DECLARE To name##_rz(From) __CLYOKE_PURE(built_in##_rtz, code);      \
  __CLYOKE_DECLARE To name##_ru(From) __CLYOKE_PURE(built_in##_rtp, code);      \
  __CLYOKE_DECLARE To name##_rd(From) __CLYOKE_PURE(built_in##_rtn, code);
#define __CLYOKE_BOTH_WAYS(name, T, opencl_name, code)                          \
  __CLYOKE_CONVERSIONS(__float2##name, T, float, convert_##opencl_name##_sat, f)   \
  __CLYOKE_CONVERSIONS(__double2##name, T, double, convert_##opencl_name##_sat, d) \
  __CLYOKE_CONVERSIONS(__##name##2float, float, T, convert_float, code)         \
  __CLYOKE_CONVERSIONS(__##name##2double, double, T, convert_double, code)
__CLYOKE_BOTH_WAYS(int, int, int, i)
__CLYOKE_BOTH_WAYS(uint, unsigned, uint, j)
__CLYOKE_BOTH_WAYS(ll, long long, long, l)
__CLYOKE_BOTH_WAYS(ull, unsigned long long, ulong, m)
__CLYOKE_CONVERSIONS(__double2float, float, double, convert_float, d)

#define __CLYOKE_BIT_CAST(name, To, From) \
  __CLYOKE_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
__CLYOKE_BIT_CAST(__float_as_int, int, float)
__CLYOKE_BIT_CAST(__float_as_uint, unsigned, float)
__CLYOKE_BIT_CAST(__int_as_float, float, int)
__CLYOKE_BIT_CAST(__uint_as_float, float, unsigned)
__CLYOKE_BIT_CAST(__double_as_longlong, long long, double)
__CLYOKE_BIT_CAST(__longlong_as_double, double, long long)

__CLYOKE_INLINE uint64_t __clyoke_join(unsigned high, unsigned low) {
  return uint64_t(high) << 32 | low;
}
__CLYOKE_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__CLYOKE_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
__CLYOKE_INLINE double __hiloint2double(int high, int low) {
  return __longlong_as_double(__clyoke_join(high, low));
}

// Integers.

__CLYOKE_DECLARE int __popc(unsigned) __CLYOKE_PURE(popcount, j);
__CLYOKE_DECLARE int __clz(int) __CLYOKE_PURE(clz, j);
__CLYOKE_DECLARE int __mulhi(int, int) __CLYOKE_PURE(mul_hi, ii);
__CLYOKE_DECLARE unsigned __umulhi(unsigned, unsigned) __CLYOKE_PURE(mul_hi, jj);
__CLYOKE_DECLARE long long __mul64hi(long long, long long) __CLYOKE_PURE(mul_hi, ll);
__CLYOKE_DECLARE unsigned long long __umul64hi(unsigned long long, unsigned long long)
    __CLYOKE_PURE(mul_hi, mm);
__CLYOKE_DECLARE int __hadd(int, int) __CLYOKE_PURE(hadd, ii);
__CLYOKE_DECLARE int __rhadd(int, int) __CLYOKE_PURE(rhadd, ii);
__CLYOKE_DECLARE unsigned __uhadd(unsigned, unsigned) __CLYOKE_PURE(hadd, jj);
__CLYOKE_DECLARE unsigned __urhadd(unsigned, unsigned) __CLYOKE_PURE(rhadd, jj);

__CLYOKE_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__CLYOKE_INLINE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
__CLYOKE_INLINE int __ffs(int x) { return 32 - __clz(x & -unsigned(x)); }
__CLYOKE_INLINE int __ffsll(long long x) { return 64 - __clzll(x & -uint64_t(x)); }

__CLYOKE_INLINE unsigned __brev(unsigned x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
__CLYOKE_INLINE unsigned long long __brevll(unsigned long long x) {
  return __clyoke_join(__brev(x), __brev(x >> 32));
}

__CLYOKE_INLINE int __mul24(int x, int y) {
  return unsigned(x << 8 >> 8) * unsigned(y << 8 >> 8);
}
__CLYOKE_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__CLYOKE_INLINE unsigned __sad(int x, int y, unsigned z) {
  return unsigned(max(x, y)) - unsigned(min(x, y)) + z;
}
__CLYOKE_INLINE unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return max(x, y) - min(x, y) + z;
}

__CLYOKE_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __clyoke_join(high, low) << (shift & 31) >> 32;
}
__CLYOKE_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __clyoke_join(high, low) << min(shift, 32) >> 32;
}
__CLYOKE_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __clyoke_join(high, low) >> (shift & 31);
}
__CLYOKE_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return __clyoke_join(high, low) >> min(shift, 32);
}

__CLYOKE_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned choice) {
  const auto byte = [&](int i) -> unsigned {
    return (__clyoke_join(y, x) >> 8 * (choice >> 4 * i & 7) & 255) << 8 * i;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

template <class Byte>
__CLYOKE_INLINE unsigned __clyoke_dot(unsigned x, unsigned y) {
  const auto product = [&](int shift) { return Byte(x >> shift) * Byte(y >> shift); };
  return product(0) + product(8) + product(16) + product(24);
}
__CLYOKE_INLINE int __dp4a(int x, int y, int z) { return __clyoke_dot<int8_t>(x, y) + z; }
__CLYOKE_INLINE unsigned __dp4a(unsigned x, unsigned y, unsigned z) {
  return __clyoke_dot<uint8_t>(x, y) + z;
}

// Loads and stores, whose hints for the caches are left to the driver.

#define __CLYOKE_LOAD(name) \
  template <class T> __CLYOKE_INLINE T name(const T* place) { return *place; }
#define __CLYOKE_STORE(name) \
  template <class T> __CLYOKE_INLINE void name(T* place, std::decay_t<T> value) { *place = value; }
__CLYOKE_LOAD(__ldg) __CLYOKE_LOAD(__ldca) __CLYOKE_LOAD(__ldcs) __CLYOKE_LOAD(__ldlu)
__CLYOKE_STORE(__stwb) __CLYOKE_STORE(__stcg) __CLYOKE_STORE(__stcs) __CLYOKE_STORE(__stwt)

// These two must see what other blocks have written.
template <class T>
__CLYOKE_INLINE T __ldcv(const T* place) {
  if constexpr (__is_scalar(T)) {
    return *static_cast<const volatile T*>(place);
  } else {
    return __threadfence(), *place;
  }
}
template <class T> __CLYOKE_INLINE T __ldcg(const T* place) { return __ldcv(place); }

// Floats of 16 bits. The rest of them is in short_floats.h.

// Of the two floats around an inexact value, the one whose last bit is set.
template <class T>
__CLYOKE_INLINE float __clyoke_to_odd(float nearest, T lack) {
  const int bits = __float_as_int(nearest);
  if (!(lack < 0 || lack > 0) || bits % 2 != 0) return nearest;
  return __int_as_float(bits + ((lack < 0) == (bits < 0) ? 1 : -1));
}
template <class T>
__CLYOKE_INLINE float __clyoke_to_odd(T value) {
  if constexpr (sizeof(T) < 4 || __is_same(T, float)) {
    return value;
  } else if constexpr (__is_floating_point(T)) {
    return __clyoke_to_odd(float(value), value - float(value));
  } else {
    const float nearest = value;
    return __clyoke_to_odd(nearest, long(uint64_t(value) - uint64_t(long(nearest))));
  }
}

#define __CLYOKE_SHORT_FLOAT(attributes, T, widen, narrow)                              \
  struct attributes T {                                                                 \
    unsigned short __x;                                                                 \
    T() = default;                                                                      \
    template <class __Number, class = __clyoke_if_numbers<__Number>>                    \
    __CLYOKE_DECLARE T(__Number __value) : __x(narrow(__clyoke_to_odd(__value))) {}     \
    __CLYOKE_DECLARE operator float() const { return widen(__x); }                      \
  };
