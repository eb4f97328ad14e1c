// Functions of integers.

#define SELECT(T, SIGNED) \
  OVERLOADED T clyoke_select(T a, T b, SIGNED c) { return c ? b : a; } \
  OVERLOADED T clyoke_select(T a, T b, u##SIGNED c) { return c ? b : a; }

// For the type T, whose range is given. Whatever may wrap is computed without a sign.
#define INTEGER(T, SIGNED, LEAST, GREATEST) \
  OVERLOADED T clyoke_min(T a, T b) { return b < a ? b : a; } \
  OVERLOADED T clyoke_max(T a, T b) { return b > a ? b : a; } \
  OVERLOADED T clyoke_clamp(T x, T low, T high) { return clyoke_min(clyoke_max(x, low), high); } \
  OVERLOADED u##SIGNED clyoke_abs(T x) { return x < 0 ? -(u##SIGNED)x : x; } \
  OVERLOADED u##SIGNED clyoke_abs_diff(T a, T b) { \
    return (u##SIGNED)clyoke_max(a, b) - (u##SIGNED)clyoke_min(a, b); \
  } \
  OVERLOADED T clyoke_add_sat(T a, T b) { \
    const T sum = (u##SIGNED)a + (u##SIGNED)b; \
    return (sum < a) == (b < 0) ? sum : b < 0 ? LEAST : GREATEST; \
  } \
  OVERLOADED T clyoke_sub_sat(T a, T b) { \
    const T difference = (u##SIGNED)a - (u##SIGNED)b; \
    return (difference > a) == (b < 0) ? difference : b < 0 ? GREATEST : LEAST; \
  } \
  OVERLOADED T clyoke_hadd(T a, T b) { return (a & b) + ((a ^ b) >> 1); } \
  OVERLOADED T clyoke_rhadd(T a, T b) { return (a | b) - ((a ^ b) >> 1); } \
  OVERLOADED T clyoke_rotate(T x, T count) { \
    const u##SIGNED bits = x, by = count, last = 8 * sizeof(T) - 1; \
    return bits << (by & last) | bits >> (-by & last); \
  } \
  OVERLOADED T clyoke_mad_hi(T a, T b, T c) { return (u##SIGNED)clyoke_mul_hi(a, b) + c; } \
  OVERLOADED T clyoke_bitselect(T a, T b, T c) { return (a & ~c) | (b & c); } \
  SELECT(T, SIGNED)

// For a type T that has one of twice its size.
#define NARROW_INTEGER(T, SIGNED, TWICE, LEAST, GREATEST) \
  OVERLOADED T clyoke_mul_hi(T a, T b) { return (TWICE)a * b >> 8 * sizeof(T); } \
  OVERLOADED TWICE clyoke_upsample(T high, u##SIGNED low) { \
    return (ulong)high << 8 * sizeof(T) | low; \
  } \
  INTEGER(T, SIGNED, LEAST, GREATEST)

NARROW_INTEGER(char, char, short, CHAR_MIN, CHAR_MAX)
NARROW_INTEGER(uchar, char, ushort, 0, UCHAR_MAX)
NARROW_INTEGER(short, short, int, SHRT_MIN, SHRT_MAX)
NARROW_INTEGER(ushort, short, uint, 0, USHRT_MAX)
NARROW_INTEGER(int, int, long, INT_MIN, INT_MAX)
NARROW_INTEGER(uint, int, ulong, 0, UINT_MAX)

// From products of 32-bit halves, which every vector unit has.
OVERLOADED ulong clyoke_mul_hi(ulong a, ulong b) {
  const ulong a_low = (uint)a, a_high = a >> 32, b_low = (uint)b, b_high = b >> 32;
  const ulong first = a_high * b_low + (a_low * b_low >> 32);
  const ulong second = a_low * b_high + (uint)first;
  return a_high * b_high + (first >> 32) + (second >> 32);
}

OVERLOADED long clyoke_mul_hi(long a, long b) {
  return clyoke_mul_hi((ulong)a, (ulong)b) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}

INTEGER(long, long, LONG_MIN, LONG_MAX)
INTEGER(ulong, long, 0, ULONG_MAX)

OVERLOADED uint clyoke_mul24(uint a, uint b) { return a * b; }
OVERLOADED int clyoke_mul24(int a, int b) { return (uint)a * b; }
OVERLOADED uint clyoke_mad24(uint a, uint b, uint c) { return a * b + c; }
OVERLOADED int clyoke_mad24(int a, int b, int c) { return (uint)a * b + c; }
