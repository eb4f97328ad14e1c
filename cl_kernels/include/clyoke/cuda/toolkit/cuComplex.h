#pragma once

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

// For float or double. `f` ends the names.
#define __CLYOKE_COMPLEX(T, f, make)                                                      \
  __CLYOKE_INLINE T##2 make(T __real, T __imaginary) { return {__real, __imaginary}; }    \
  __CLYOKE_INLINE T cuCreal##f(T##2 __a) { return __a.x; }                                \
  __CLYOKE_INLINE T cuCimag##f(T##2 __a) { return __a.y; }                                \
  __CLYOKE_INLINE T cuCabs##f(T##2 __a) { return hypot(__a.x, __a.y); }                   \
  __CLYOKE_INLINE T##2 cuConj##f(T##2 __a) { return {__a.x, -__a.y}; }                    \
  __CLYOKE_INLINE T##2 cuCadd##f(T##2 __a, T##2 __b) { return {__a.x + __b.x, __a.y + __b.y}; } \
  __CLYOKE_INLINE T##2 cuCsub##f(T##2 __a, T##2 __b) { return {__a.x - __b.x, __a.y - __b.y}; } \
  __CLYOKE_INLINE T##2 cuCmul##f(T##2 __a, T##2 __b) {                                    \
    return {__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x};                \
  }                                                                                       \
  __CLYOKE_INLINE T##2 cuCfma##f(T##2 __a, T##2 __b, T##2 __c) {                          \
    return cuCadd##f(cuCmul##f(__a, __b), __c);                                           \
  }                                                                                       \
  __CLYOKE_INLINE T##2 cuCdiv##f(T##2 __a, T##2 __b) {                                    \
    const T __size = fmax(fabs(__b.x), fabs(__b.y)); /* So that no square overflows. */   \
    const T##2 __scaled{__b.x / __size, -__b.y / __size};                                 \
    const T##2 __product = cuCmul##f({__a.x / __size, __a.y / __size}, __scaled);         \
    const T __norm = __scaled.x * __scaled.x + __scaled.y * __scaled.y;                   \
    return {__product.x / __norm, __product.y / __norm};                                  \
  }
__CLYOKE_COMPLEX(float, f, make_cuFloatComplex)
__CLYOKE_COMPLEX(double, , make_cuDoubleComplex)

__CLYOKE_INLINE float2 make_cuComplex(float __a, float __b) { return {__a, __b}; }
__CLYOKE_INLINE float2 cuComplexDoubleToFloat(double2 __a) { return make_float2(__a.x, __a.y); }
__CLYOKE_INLINE double2 cuComplexFloatToDouble(float2 __a) { return {__a.x, __a.y}; }
