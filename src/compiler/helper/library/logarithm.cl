// Logarithms.

/// Gives f and k such that x = 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). For x > 0.
HELPER(split_log, (x, *k), {
  const bool subnormal = x < LEAST_NORMAL;
  const word least = BITS(PICK(M_SQRT1_2_F, M_SQRT1_2));
  const word bits = BITS(x * (subnormal ? (real)0x1p60f : 1)) + (BITS(1) - least);
  const real zero = subnormal ? ROUNDER + (EXPONENT_BIAS + 60) : ROUNDER + EXPONENT_BIAS;
  *k = FROM_BITS(BITS(ROUNDER) | bits >> FRACTION_BITS) - zero;
  return FROM_BITS((bits & (((word)1 << FRACTION_BITS) - 1)) + least) - 1;
})

/// log(1 + f) - f. The polynomial is that over f^2, for -0.293 <= f <= 0.4143. Error 2^-27.8.
static OVERLOADED float log_rest(float f) {
  return f * f * POLY9(f, -0.499999881f, 0.333333254f, -0.250016004f, 0.200020045f, -0.166087642f,
                       0.141810849f, -0.132445604f, 0.129095018f, -0.0762445107f);
}

/// log(1 + f) = 2 atanh(s) = 2 s + s z P(z), with z = s^2 <= 0.02944, and 2 s = f - s f.
/// Error 2^-59.5.
static OVERLOADED double log_rest(double f) {
  const double s = f / (2 + f), z = s * s;
  const double p = POLY7(z, 0.6666666666666734, 0.3999999999941656, 0.28571428742049665,
                         0.22222198602129142, 0.18183563052491045, 0.15314078438824194,
                         0.14795708531810683);
  return s * (z * p - f);
}

/// `result`, unless x is not positive and finite.
HELPER(finish_log, (result, x), {
  const real special = x == 0 ? -INF : x < 0 ? (real)NAN : x;
  return ((x > 0) & (x < INF)) ? result : special;
})

FUNCTION(log, (x), {
  real k;
  const real f = split_log(x, &k);
  return finish_log(fma(k, LN2, f + fma(k, LN2_LOW, log_rest(f))), x);
})

FUNCTION(log1p, (x), {
  real k;
  const real u = 1 + x, f = split_log(u, &k);
  const real lost = (x - (u - 1)) / u;
  const real result = finish_log(fma(k, LN2, f + (fma(k, LN2_LOW, lost) + log_rest(f))), u);
  return x == 0 ? x : result;
})

FUNCTION(log2, (x), {
  real k;
  const real f = split_log(x, &k);
  const real log2e_low = PICK(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56);
  return finish_log(k + fma(f, LOG2E, fma(log_rest(f), LOG2E, f * log2e_low)), x);
})

FUNCTION(log10, (x), {
  real k;
  const real f = split_log(x, &k);
  const real of_e = PICK(M_LOG10E_F, M_LOG10E);
  const real of_e_low = PICK(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57);
  const real of_2 = PICK(0x1.344136p-2f, 0x1.34413509f79ffp-2);
  const real of_2_low = PICK(-0x1.ec10cp-27f, -0x1.9dc1da994fd21p-59);
  const real low = fma(log_rest(f), of_e, fma(k, of_2_low, f * of_e_low));
  return finish_log(fma(k, of_2, fma(f, of_e, low)), x);
})
