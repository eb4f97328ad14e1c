// CUDA's math library. Most of it is OpenCL's, under other names.

// As in <cmath>, integers and mixed types are computed in double.
template <class... T>
using __clyoke_if_numbers = std::enable_if_t<(__is_arithmetic(T) && ...), double>;

#define __CLYOKE_UNARY_AS(name, built_in)                                \
  __CLYOKE_DECLARE float name##f(float) __CLYOKE_PURE(built_in, f);      \
  __CLYOKE_DECLARE float name(float) __CLYOKE_PURE(built_in, f);         \
  __CLYOKE_DECLARE double name(double) __CLYOKE_PURE(built_in, d);       \
  template <class T, class = __clyoke_if_numbers<T>>                     \
  __CLYOKE_INLINE double name(T x) { return name(double(x)); }           \
  namespace std { using ::name; using ::name##f; }
#define __CLYOKE_UNARY(name) __CLYOKE_UNARY_AS(name, name)

#define __CLYOKE_BINARY(name)                                              \
  __CLYOKE_DECLARE float name##f(float, float) __CLYOKE_PURE(name, ff);    \
  __CLYOKE_DECLARE float name(float, float) __CLYOKE_PURE(name, ff);       \
  __CLYOKE_DECLARE double name(double, double) __CLYOKE_PURE(name, dd);    \
  template <class T, class U>                                              \
  __CLYOKE_INLINE __clyoke_if_numbers<T, U> name(T x, U y) { return name(double(x), double(y)); } \
  namespace std { using ::name; using ::name##f; }

__CLYOKE_UNARY(acos) __CLYOKE_UNARY(acosh) __CLYOKE_UNARY(asin) __CLYOKE_UNARY(asinh)
__CLYOKE_UNARY(atan) __CLYOKE_UNARY(atanh) __CLYOKE_UNARY(cbrt) __CLYOKE_UNARY(ceil)
__CLYOKE_UNARY(cos) __CLYOKE_UNARY(cosh) __CLYOKE_UNARY(cospi) __CLYOKE_UNARY(erf)
__CLYOKE_UNARY(erfc) __CLYOKE_UNARY(exp) __CLYOKE_UNARY(exp10) __CLYOKE_UNARY(exp2)
__CLYOKE_UNARY(expm1) __CLYOKE_UNARY(fabs) __CLYOKE_UNARY(floor) __CLYOKE_UNARY(lgamma)
__CLYOKE_UNARY(log) __CLYOKE_UNARY(log10) __CLYOKE_UNARY(log1p) __CLYOKE_UNARY(log2)
__CLYOKE_UNARY(logb) __CLYOKE_UNARY(rint) __CLYOKE_UNARY(round) __CLYOKE_UNARY(rsqrt)
__CLYOKE_UNARY(sin) __CLYOKE_UNARY(sinh) __CLYOKE_UNARY(sinpi) __CLYOKE_UNARY(sqrt)
__CLYOKE_UNARY(tan) __CLYOKE_UNARY(tanh) __CLYOKE_UNARY(tgamma) __CLYOKE_UNARY(trunc)
__CLYOKE_UNARY_AS(nearbyint, rint)

__CLYOKE_DECLARE float pow(float, int) __CLYOKE_PURE(pown, fi);
__CLYOKE_DECLARE double pow(double, int) __CLYOKE_PURE(pown, di);
__CLYOKE_BINARY(atan2) __CLYOKE_BINARY(copysign) __CLYOKE_BINARY(fdim) __CLYOKE_BINARY(fmax)
__CLYOKE_BINARY(fmin) __CLYOKE_BINARY(fmod) __CLYOKE_BINARY(hypot) __CLYOKE_BINARY(nextafter)
__CLYOKE_BINARY(pow) __CLYOKE_BINARY(remainder)

// For float or double. `f` ends the names, and `c` is the type's code.
#define __CLYOKE_REALS(T, f, c)                                                              \
  __CLYOKE_DECLARE T fma##f(T, T, T) __CLYOKE_PURE(fma, c##c##c);                            \
  __CLYOKE_DECLARE T ldexp##f(T, int) __CLYOKE_PURE(ldexp, c##i);                            \
  __CLYOKE_DECLARE T scalbn##f(T, int) __CLYOKE_PURE(ldexp, c##i);                           \
  __CLYOKE_DECLARE int ilogb##f(T) __CLYOKE_PURE(ilogb, c);                                  \
  __CLYOKE_DECLARE T frexp##f(T, int*) __CLYOKE_OPENCL(frexp, c##Pi);                        \
  __CLYOKE_DECLARE T modf##f(T, T*) __CLYOKE_OPENCL(modf, c##P##c);                          \
  __CLYOKE_DECLARE T remquo##f(T, T, int*) __CLYOKE_OPENCL(remquo, c##c##Pi);                \
  __CLYOKE_INLINE void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); } \
  __CLYOKE_INLINE void sincospi##f(T x, T* sine, T* cosine) {                                \
    *sine = sinpi(x), *cosine = cospi(x);                                                    \
  }                                                                                          \
  __CLYOKE_INLINE long lrint##f(T x) { return rint(x); }                                     \
  __CLYOKE_INLINE long lround##f(T x) { return round(x); }                                   \
  __CLYOKE_INLINE long long llrint##f(T x) { return rint(x); }                               \
  __CLYOKE_INLINE long long llround##f(T x) { return round(x); }                             \
  __CLYOKE_INLINE T rcbrt##f(T x) { return 1 / cbrt(x); }                                    \
  __CLYOKE_INLINE T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                          \
  __CLYOKE_INLINE T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }               \
  __CLYOKE_INLINE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }             \
  __CLYOKE_INLINE T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
  __CLYOKE_INLINE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }     \
  __CLYOKE_INLINE T normcdf##f(T x) { return erfc(x * T(-M_SQRT1_2)) / 2; }                  \
  __CLYOKE_INLINE T erfinv##f(T y) { return copysign(__clyoke_erfinv(fabs(y), 1 - fabs(y)), y); } \
  __CLYOKE_INLINE T erfcinv##f(T y) {                                                        \
    return copysign(__clyoke_erfinv(fabs(1 - y), fmin(y, 2 - y)), 1 - y);                    \
  }                                                                                          \
  __CLYOKE_INLINE T normcdfinv##f(T p) { return T(-M_SQRT2) * erfcinv##f(2 * p); }

// The x for which erf(x) is y and erfc(x) is rest, by Newton's method from Winitzki's approximation.
template <class T>
__CLYOKE_INLINE T __clyoke_erfinv(T y, T rest) {
  const T t = log(rest * (1 + y));
  const T b = T(2 / (M_PI * 0.147)) + t / 2;
  T x = y < T(0.1) ? y / T(M_2_SQRTPI) : sqrt(sqrt(b * b - t / T(0.147)) - b);
  for (int step = 0; step < 3; ++step) {
    if (y < T(0.5)) {
      x -= (erf(x) - y) * exp(x * x) / T(M_2_SQRTPI);
    } else {
      const T tail = erfc(x);
      x += log(tail / rest) * exp(x * x + log(tail)) / T(M_2_SQRTPI);
    }
  }
  return rest == 0 ? T(INFINITY) : x;
}

__CLYOKE_REALS(float, f, f)
__CLYOKE_REALS(float, , f)
__CLYOKE_REALS(double, , d)

template <class T, class U, class V>
__CLYOKE_INLINE __clyoke_if_numbers<T, U, V> fma(T x, U y, V z) {
  return fma(double(x), double(y), double(z));
}
__CLYOKE_INLINE float nanf(const char*) { return NAN; }
__CLYOKE_INLINE double nan(const char*) { return NAN; }

#define __CLYOKE_TESTS(T, Bits)                                                      \
  __CLYOKE_INLINE bool isnan(T x) { return x != x; }                                 \
  __CLYOKE_INLINE bool isinf(T x) { return fabs(x) == T(INFINITY); }                 \
  __CLYOKE_INLINE bool isfinite(T x) { return fabs(x) < T(INFINITY); }               \
  __CLYOKE_INLINE bool signbit(T x) { return __builtin_bit_cast(Bits, x) < 0; }
__CLYOKE_TESTS(float, int)
__CLYOKE_TESTS(double, long)

#define __CLYOKE_EXTREMES(prefix, T, U, Result, least, most, codes)       \
  __CLYOKE_DECLARE Result prefix##min(T, U) __CLYOKE_PURE(least, codes);  \
  __CLYOKE_DECLARE Result prefix##max(T, U) __CLYOKE_PURE(most, codes);
#define __CLYOKE_INTEGERS(T, signed_codes, unsigned_codes)                           \
  __CLYOKE_EXTREMES(, T, T, T, min, max, signed_codes)                               \
  __CLYOKE_EXTREMES(, unsigned T, unsigned T, unsigned T, min, max, unsigned_codes)  \
  __CLYOKE_EXTREMES(, unsigned T, T, unsigned T, min, max, unsigned_codes)           \
  __CLYOKE_EXTREMES(, T, unsigned T, unsigned T, min, max, unsigned_codes)

__CLYOKE_INTEGERS(int, ii, jj)
__CLYOKE_INTEGERS(long, ll, mm)
__CLYOKE_INTEGERS(long long, ll, mm)
__CLYOKE_EXTREMES(u, unsigned, unsigned, unsigned, min, max, jj)
__CLYOKE_EXTREMES(ll, long long, long long, long long, min, max, ll)
__CLYOKE_EXTREMES(ull, unsigned long long, unsigned long long, unsigned long long, min, max, mm)
__CLYOKE_EXTREMES(, float, float, float, fmin, fmax, ff)
__CLYOKE_EXTREMES(, double, double, double, fmin, fmax, dd)
__CLYOKE_INLINE double min(float x, double y) { return fmin(x, y); }
__CLYOKE_INLINE double min(double x, float y) { return fmin(x, y); }
__CLYOKE_INLINE double max(float x, double y) { return fmax(x, y); }
__CLYOKE_INLINE double max(double x, float y) { return fmax(x, y); }

__CLYOKE_DECLARE int abs(int) __CLYOKE_PURE(abs, i);
__CLYOKE_DECLARE long abs(long) __CLYOKE_PURE(abs, l);
__CLYOKE_DECLARE long labs(long) __CLYOKE_PURE(abs, l);
__CLYOKE_DECLARE long long abs(long long) __CLYOKE_PURE(abs, l);
__CLYOKE_DECLARE long long llabs(long long) __CLYOKE_PURE(abs, l);
__CLYOKE_DECLARE float abs(float) __CLYOKE_PURE(fabs, f);
__CLYOKE_DECLARE double abs(double) __CLYOKE_PURE(fabs, d);

#define __CLYOKE_STD(name) namespace std { using ::name; }
__CLYOKE_STD(abs) __CLYOKE_STD(labs) __CLYOKE_STD(llabs) __CLYOKE_STD(fma)
__CLYOKE_STD(fmaf) __CLYOKE_STD(ldexp) __CLYOKE_STD(ldexpf) __CLYOKE_STD(scalbn)
__CLYOKE_STD(ilogb) __CLYOKE_STD(frexp) __CLYOKE_STD(modf) __CLYOKE_STD(remquo)
__CLYOKE_STD(lrint) __CLYOKE_STD(lround) __CLYOKE_STD(llrint) __CLYOKE_STD(llround)
__CLYOKE_STD(isnan) __CLYOKE_STD(isinf) __CLYOKE_STD(isfinite) __CLYOKE_STD(signbit)
__CLYOKE_STD(nan) __CLYOKE_STD(nanf)
