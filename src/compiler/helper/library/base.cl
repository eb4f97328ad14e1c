// Built-in functions in scalar code that widens well; docs/math.md has the rules. The files of
// this folder are compiled as one text: this one, and then the others in alphabetical order.

#define OVERLOADED __attribute__((overloadable))
#define RARE(condition) __builtin_expect(condition, 0)

#define FOURTH(a, b, c, d, ...) d
#define TYPED1(T, a) T a
#define TYPED2(T, a, b) T a, T b
#define TYPED3(T, a, b, c) T a, T b, T c
#define TYPED(T, ...) FOURTH(__VA_ARGS__, TYPED3, TYPED2, TYPED1, )(T, __VA_ARGS__)
#define UNWRAP(...) __VA_ARGS__

// FUNCTION(name, (x, y), {body}) defines clyoke_name for float and for double, and HELPER a static
// function. In the body, `real` is that type and `word` the unsigned integer of its size.
#define FOR_REAL(T, WORD, head, parameters, ...) \
  OVERLOADED T head(TYPED(T, UNWRAP parameters)) { \
    typedef T real; \
    typedef WORD word; \
    __VA_ARGS__ \
  }
#define FUNCTION(name, parameters, ...) \
  FOR_REAL(float, uint, clyoke_##name, parameters, __VA_ARGS__) \
  FOR_REAL(double, ulong, clyoke_##name, parameters, __VA_ARGS__)
#define HELPER(name, parameters, ...) \
  static FOR_REAL(float, uint, name, parameters, __VA_ARGS__) \
  static FOR_REAL(double, ulong, name, parameters, __VA_ARGS__)
#define PICK(for_float, for_double) __builtin_choose_expr(sizeof(real) == 4, for_float, for_double)

#define BITS(x) __builtin_astype((real)(x), word)
#define FROM_BITS(bits) __builtin_astype((word)(bits), real)
#define FRACTION_BITS PICK(23, 52)
#define EXPONENT_BIAS PICK(127, 1023)
#define SIGN_BIT ((word)1 << PICK(31, 63))
#define LEAST_NORMAL PICK(FLT_MIN, DBL_MIN)
#define INF ((real)INFINITY)

// Adding this rounds to an integer, which the low bits of the sum then hold.
#define ROUNDER PICK(0x1.8p23f, 0x1.8p52)

// A constant's _LOW is what rounding took from it.
#define LN2 PICK(M_LN2_F, M_LN2)
#define LN2_LOW PICK(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define LOG2E PICK(M_LOG2E_F, M_LOG2E)
#define HALF_PI PICK(M_PI_2_F, M_PI_2)
#define HALF_PI_LOW PICK(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)

// POLYn(x, c0, c1, ...) is c0 + c1 x + ... with n terms. Steps of x^2 halve its latency.
// scripts/fit_polynomials.py gives the coefficients. A polynomial's stated error is relative to the
// function's result, for float and then for double.
#define POLY1(x, a) (a)
#define POLY2(x, a, b) ((b) * (x) + (a))
#define POLY3(x, a, b, ...) (POLY1(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY4(x, a, b, ...) (POLY2(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY5(x, a, b, ...) (POLY3(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY6(x, a, b, ...) (POLY4(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY7(x, a, b, ...) (POLY5(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY8(x, a, b, ...) (POLY6(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY9(x, a, b, ...) (POLY7(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY10(x, a, b, ...) (POLY8(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY11(x, a, b, ...) (POLY9(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY12(x, a, b, ...) (POLY10(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY13(x, a, b, ...) (POLY11(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY14(x, a, b, ...) (POLY12(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY15(x, a, b, ...) (POLY13(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY16(x, a, b, ...) (POLY14(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY17(x, a, b, ...) (POLY15(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY18(x, a, b, ...) (POLY16(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))
#define POLY20(x, a, b, ...) (POLY18(x, __VA_ARGS__) * ((x) * (x)) + POLY2(x, a, b))

/// x, negated if `sign` has its top bit set.
HELPER(flip_sign, (x, sign), { return FROM_BITS(BITS(x) ^ (BITS(sign) & SIGN_BIT)); })

/// These keep a NaN in x.
HELPER(at_most, (x, limit), { return x > limit ? limit : x; })
HELPER(at_least, (x, limit), { return x < limit ? limit : x; })

/// Whether a sum of squares may have overflowed or lost digits.
#define NEEDS_SCALING(sum) (!(((sum) >= LEAST_NORMAL * 0x1p30f) & ((sum) < INF)))
/// The factor for the terms of such a sum.
HELPER(scale_for_squares, (sum), {
  return sum < 1 ? PICK(0x1p100f, 0x1p600) : PICK(0x1p-100f, 0x1p-600);
})

// e^x = 2^n (1 + m), where n is the integer nearest to x / ln 2. It travels as a `step`: the sum
// STEP_ZERO + n, whose low bits are n plus twice the exponent's bias.
#define STEP_ZERO (ROUNDER + 2 * EXPONENT_BIAS)
// e^x rounds to 0 below the first, and overflows above the second.
#define EXP_LEAST PICK(-104.0f, -746.0)
#define EXP_GREATEST PICK(89.0f, 710.0)

/// (e^r - 1 - r) / r^2 for |r| <= 0.347. Errors 2^-26.1 and 2^-61.5.
HELPER(exp_series, (r), {
  return PICK(POLY5(r, 0.49999997f, 0.166665435f, 0.0416674949f, 0.00836655218f, 0.00138652243f),
              POLY11(r, 0.5, 0.16666666666666677, 0.04166666666666661, 0.008333333333321436,
                     0.0013888888888924085, 0.00019841269886601388, 2.480158723674958e-05,
                     2.7557243733964507e-06, 2.755735361267886e-07, 2.5109204019134324e-08,
                     2.088928135965507e-09));
})

/// Gives m and the step of x.
HELPER(split_exp, (x, *step), {
  *step = x * LOG2E + STEP_ZERO;
  const real n = *step - STEP_ZERO;
  const real r = fma(n, -LN2_LOW, fma(n, -LN2, x));
  return exp_series(r) * (r * r) + r;
})

/// The same for x + low, where low is small. It is also a little more accurate.
HELPER(split_exp_of_sum, (x, low, *step), {
  *step = x * LOG2E + STEP_ZERO;
  const real n = *step - STEP_ZERO;
  const real r_high = fma(n, -LN2, x), r_low = fma(n, -LN2_LOW, low), r = r_high + r_low;
  return fma(exp_series(r), r * r, r_low) + r_high;
})

/// 2^n, which must be a normal number.
HELPER(power_of_step, (step), { return FROM_BITS((BITS(step) - EXPONENT_BIAS) << FRACTION_BITS); })

/// x 2^n. Two factors let it underflow gradually, or overflow.
HELPER(scale_by_step, (x, step), {
  const word first = BITS(step) >> 1, second = BITS(step) - first;
  return x * FROM_BITS(first << FRACTION_BITS) * FROM_BITS(second << FRACTION_BITS);
})

/// e^(x + low) for any x. It is exact where that is possible and the sum is accurate.
HELPER(exp_of_sum, (x, low), {
  const bool vanishes = x < EXP_LEAST, overflows = x > EXP_GREATEST;
  const bool outside = vanishes | overflows;
  real step;
  const real m = split_exp_of_sum(outside ? 0 : x, outside ? 0 : low, &step);
  const real result = scale_by_step(1 + m, step);
  return vanishes ? 0 : overflows ? INF : result;
})
