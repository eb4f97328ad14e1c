// Exponential and hyperbolic functions. Arithmetic that just underflows is slow, so a result that
// vanishes is computed from another argument.

FUNCTION(exp, (x), {
  // Here both factors of 2^n are still normal, and a product this far below the range is not slow.
  const real lowest = PICK(-170.0f, -1400.0);
  real step;
  const real m = split_exp(at_least(at_most(x, EXP_GREATEST), lowest), &step);
  const word first = BITS(step) >> 1, second = BITS(step) - first;
  const real factor = FROM_BITS(first << FRACTION_BITS);
  return fma(m, factor, factor) * FROM_BITS(second << FRACTION_BITS);
})

FUNCTION(exp2, (x), {
  const bool vanishes = x < -(EXPONENT_BIAS + FRACTION_BITS);
  const real bounded = vanishes ? 0 : at_most(x, (real)(EXPONENT_BIAS + 1));
  const real step = bounded + STEP_ZERO;
  const real r = (bounded - (step - STEP_ZERO)) * LN2;
  const real result = scale_by_step(1 + (exp_series(r) * (r * r) + r), step);
  return vanishes ? 0 : result;
})

FUNCTION(exp10, (x), {
  const real ln10 = PICK(M_LN10_F, M_LN10);
  const real ln10_low = PICK(-0x1.12aabap-25f, -0x1.f48ad494ea3e9p-53);
  const real high = x * ln10;
  return exp_of_sum(high, x * ln10_low + fma(x, ln10, -high));
})

/// e^x - 1, where e^x is far from both ends of the range.
HELPER(moderate_expm1, (x), {
  real step;
  const real m = split_exp(x, &step), power = power_of_step(step);
  return fma(power, m, power - 1);
})

FUNCTION(expm1, (x), {
  real step;
  const real m = split_exp_of_sum(at_least(at_most(x, EXP_GREATEST), (real)-40), (real)0, &step);
  // 2^n itself may overflow although the result does not.
  const real half_power = power_of_step(step - 1);
  const real result = 2 * fma(half_power, m, half_power - 0.5f);
  return fabs(x) < 0x1p-60f ? x : result;
})

FUNCTION(tanh, (x), {
  const real e = moderate_expm1(2 * at_most(fabs(x), (real)20));
  return flip_sign(e / (e + 2), x);
})

/// e^a / 2, which is finite a little beyond the point where e^a overflows.
HELPER(halved_exp, (a), {
  real step;
  const real m = split_exp(at_most(a, EXP_GREATEST + 1), &step);
  return scale_by_step(1 + m, step - 1);
})

// From here on, e^-x is lost beside e^x.
#define HYPERBOLIC_FAR ((real)40)

FUNCTION(sinh, (x), {
  const real a = fabs(x), e = moderate_expm1(at_most(a, HYPERBOLIC_FAR));
  real result = 0.5f * (e + e / (e + 1));
  if (RARE(a > HYPERBOLIC_FAR)) result = halved_exp(a);
  return flip_sign(result, x);
})

FUNCTION(cosh, (x), {
  const real h = halved_exp(fabs(x));
  return h + 0.25f / at_most(h, (real)0x1p60f);
})

#define LDEXP(T, WORD) \
  OVERLOADED T clyoke_ldexp(T x, int n) { \
    typedef T real; \
    typedef WORD word; \
    if (RARE((n <= -EXPONENT_BIAS) | (n > EXPONENT_BIAS))) return ldexp(x, n); \
    return x * FROM_BITS((word)(n + EXPONENT_BIAS) << FRACTION_BITS); \
  }
LDEXP(float, uint)
LDEXP(double, ulong)
