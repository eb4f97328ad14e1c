// What device code takes from C's headers, apart from the functions of <math.h>.

typedef unsigned long size_t, uintptr_t, uintmax_t, uint64_t, uint_least64_t, uint_fast64_t, ulong;
typedef long ssize_t, ptrdiff_t, intptr_t, intmax_t, int64_t, int_least64_t, int_fast64_t, clock_t;
typedef unsigned long uint_fast16_t, uint_fast32_t;
typedef long int_fast16_t, int_fast32_t;
typedef unsigned uint32_t, uint_least32_t, uint;
typedef int int32_t, int_least32_t;
typedef unsigned short uint16_t, uint_least16_t, ushort;
typedef short int16_t, int_least16_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef signed char int8_t, int_least8_t, int_fast8_t;

#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)
#define RAND_MAX 2147483647

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT32_C(number) number
#define UINT32_C(number) number##U
#define INT64_C(number) number##L
#define UINT64_C(number) number##UL

#define FLT_RADIX 2
#define FLT_MANT_DIG __FLT_MANT_DIG__
#define FLT_DIG __FLT_DIG__
#define FLT_MIN_EXP __FLT_MIN_EXP__
#define FLT_MAX_EXP __FLT_MAX_EXP__
#define FLT_MIN __FLT_MIN__
#define FLT_MAX __FLT_MAX__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MANT_DIG __DBL_MANT_DIG__
#define DBL_DIG __DBL_DIG__
#define DBL_MIN_EXP __DBL_MIN_EXP__
#define DBL_MAX_EXP __DBL_MAX_EXP__
#define DBL_MIN __DBL_MIN__
#define DBL_MAX __DBL_MAX__
#define DBL_EPSILON __DBL_EPSILON__

#define INFINITY __builtin_inff()
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#define NAN __builtin_nanf("")
#define MAXFLOAT FLT_MAX
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

extern "C" __CLYOKE_DECLARE int printf(const char* format, ...);

__CLYOKE_INLINE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__CLYOKE_INLINE void* memset(void* to, int value, size_t bytes) {
  return __builtin_memset(to, value, bytes);
}
__CLYOKE_INLINE void* operator new(size_t, void* place) noexcept {
  return place;
}

// Makes the run fail, with the line that called it.
__CLYOKE_DECLARE void __clyoke_fail() __asm__("clyoke.fail");
#include "toolkit/assert.h"
