// convert_T in every form from a real number to an integer. Other conversions are here without a
// rounding mode.

#define FOR_EACH_INTEGER(DEFINE, ...) \
  DEFINE(char, __VA_ARGS__) DEFINE(uchar, __VA_ARGS__) \
  DEFINE(short, __VA_ARGS__) DEFINE(ushort, __VA_ARGS__) \
  DEFINE(int, __VA_ARGS__) DEFINE(uint, __VA_ARGS__) \
  DEFINE(long, __VA_ARGS__) DEFINE(ulong, __VA_ARGS__)

#define CAST(FROM, T) OVERLOADED T clyoke_convert_##T(FROM x) { return x; }

#define FROM_INTEGER(FROM, T, LEAST, GREATEST) \
  CAST(FROM, T) \
  OVERLOADED T clyoke_convert_##T##_sat(FROM x) { \
    const bool below = (x < 0) & ((long)x < LEAST), above = (x > 0) & ((ulong)x > GREATEST); \
    return below ? LEAST : above ? GREATEST : (T)x; \
  }

#define ROUNDED(FROM, T, mode, value) \
  OVERLOADED T clyoke_convert_##T##_##mode(FROM x) { return value; } \
  OVERLOADED T clyoke_convert_##T##_sat_##mode(FROM x) { return clyoke_convert_##T##_sat(value); }

// GREATEST may round up as a real number, so it is not converted back.
#define FROM_REAL(FROM, T, LEAST, GREATEST) \
  CAST(FROM, T) \
  OVERLOADED T clyoke_convert_##T##_sat(FROM x) { \
    const FROM bounded = x < (FROM)GREATEST ? at_least(x, (FROM)LEAST) : 0; \
    return x >= (FROM)GREATEST ? GREATEST : (T)bounded; \
  } \
  ROUNDED(FROM, T, rtz, x) \
  ROUNDED(FROM, T, rte, rint(x)) \
  ROUNDED(FROM, T, rtn, floor(x)) \
  ROUNDED(FROM, T, rtp, clyoke_ceil(x))

#define TO_INTEGER(...) \
  FOR_EACH_INTEGER(FROM_INTEGER, __VA_ARGS__) \
  FROM_REAL(float, __VA_ARGS__) \
  FROM_REAL(double, __VA_ARGS__)

TO_INTEGER(char, CHAR_MIN, CHAR_MAX)
TO_INTEGER(uchar, 0, UCHAR_MAX)
TO_INTEGER(short, SHRT_MIN, SHRT_MAX)
TO_INTEGER(ushort, 0, USHRT_MAX)
TO_INTEGER(int, INT_MIN, INT_MAX)
TO_INTEGER(uint, 0, UINT_MAX)
TO_INTEGER(long, LONG_MIN, LONG_MAX)
TO_INTEGER(ulong, 0, ULONG_MAX)

#define TO_REAL(T) FOR_EACH_INTEGER(CAST, T) CAST(float, T) CAST(double, T)
TO_REAL(float)
TO_REAL(double)
