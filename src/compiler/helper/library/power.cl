// Powers and roots. x^y = e^(y log x), which magnifies the logarithm's error up to 700 times, so
// the logarithm is kept as a sum of a high and a low part.

/// 2 atanh(s) - 2 s = s z P(z), with z = s^2 <= 0.02944. Error 2^-35.0.
static OVERLOADED float atanh_rest(float s, float* low) {
  const float z = s * s;
  *low = 0;
  return s * z * (POLY3(z, 0.400008529f, 0.285099f, 0.240339935f) * z + 0.666666627f);
}

/// The same as s z (2/3 + z P(z)). Error 2^-66.3.
static OVERLOADED double atanh_rest(double s, double* low) {
  const double z = s * s, cube = z * s;
  const double cube_low = fma(fma(s, s, -z), s, fma(z, s, -cube));
  const double p = POLY7(z, 0.40000000000002256, 0.28571428570098234, 0.22222222520316195,
                         0.18181784324497757, 0.15386759507442563, 0.132567647641027,
                         0.1319682510530393);
  const double q = fma(z, p, 2.0 / 3), q_low = fma(z, p, 2.0 / 3 - q) + 0x1.5555555555555p-55;
  const double high = cube * q;
  *low = fma(cube_low, q, fma(cube, q_low, fma(cube, q, -high)));
  return high;
}

/// For finite x > 0 and finite y.
HELPER(positive_pow, (x, y), {
  real k, rest_low;
  const real f = split_log(x, &k);
  const real inverse = 1 / (2 + f), s = f * inverse;
  const real s_low = fma(-s, f, fma(s, (real)-2, f)) * inverse;
  const real rest = atanh_rest(s, &rest_low);

  // This part of ln 2 is short enough for its product with k to be exact.
  const real ln2_short = PICK(0x1.62e4p-1f, 0x1.62e42fefa38p-1);
  const real whole = k * ln2_short;
  const real partial = fma(s, (real)2, whole), high = partial + rest;
  const real lost = fma(s, (real)2, whole - partial) + ((partial - high) + rest);
  const real slope = fma(s * s, (real)2, (real)2);
  const real low = lost + fma(s_low, slope, fma(k, (LN2 - ln2_short) + LN2_LOW, rest_low));

  const real product = y * high;
  return exp_of_sum(product, fma(y, low, fma(y, high, -product)));
})

/// x^y from `magnitude`, which is |x|^y if x and y are finite and x is not 0.
HELPER(finish_pow, (magnitude, x, y), {
  const real a = fabs(x), half_y = 0.5f * y;
  const bool extreme = (a == 0) | (a == INF), endless = fabs(y) == INF;
  const bool integer = rint(y) == y, odd = integer & (rint(half_y) != half_y);
  const real limit = (a < 1) == (y < 0) ? INF : 0;
  const real result = flip_sign((extreme | endless) ? limit : magnitude, odd ? x : 0);
  const bool undefined = (x != x) | (y != y) | ((x < 0) & !extreme & !integer);
  const bool one = (x == 1) | (y == 0) | ((a == 1) & endless);
  return one ? 1 : undefined ? (real)NAN : result;
})

#define IS_PLAIN_POW(x, y) (((x) > 0) & ((x) < INF) & (fabs(y) < INF))

FUNCTION(pow, (x, y), {
  if (y == 2) return x * x;
  const real magnitude = positive_pow(fabs(x), y);
  if (RARE(!IS_PLAIN_POW(x, y))) return finish_pow(magnitude, x, y);
  return magnitude;
})

FUNCTION(powr, (x, y), {
  const real result = clyoke_pow(fabs(x), y);
  const bool undefined = !(x >= 0) | (y != y) | ((y == 0) & ((x == 0) | (x == INF))) |
                         ((x == 1) & (fabs(y) == INF));
  return undefined ? (real)NAN : result;
})

OVERLOADED double clyoke_pown(double x, int n) { return clyoke_pow(x, (double)n); }

OVERLOADED float clyoke_pown(float x, int n) {
  if (RARE((n < -(1 << 24)) | (n > 1 << 24))) return pown(x, n);
  return clyoke_pow(x, (float)n);
}

FUNCTION(rsqrt, (x), { return 1 / sqrt(x); })

/// Takes r nearer to a^(-1/3), by the series of (1 - h)^(-1/3). The error goes to its fourth power.
HELPER(refine_inverse_cbrt, (r, a), {
  const real h = 1 - a * r * r * r;
  return r * h * POLY3(h, (real)1 / 3, (real)2 / 9, (real)14 / 81) + r;
})

FUNCTION(cbrt, (x), {
  const bool small = fabs(x) < 0x1p-60f;
  const real a = fabs(x) * (small ? (real)0x1p96f : 1);
  // A number's bits are nearly linear in its logarithm, which gives r within 4%.
  const float origin = (EXPONENT_BIAS - 0.05f) * 4 / 3 * PICK(0x1p23f, 0x1p20f);
  const int top = (int)(BITS(a) >> PICK(0, 32));
  real r = FROM_BITS((word)(uint)(int)((float)top * (-1.0f / 3) + origin) << PICK(0, 32));
  r = refine_inverse_cbrt(r, a);
  if (sizeof(real) == 8) r = refine_inverse_cbrt(r, a);
  const real y = a * r * r;
  const real root = fma(fma(-y, y * y, a), r * r * ((real)1 / 3), y);
  const real result = flip_sign(root * (small ? (real)0x1p-32f : 1), x);
  return ((a > 0) & (a < INF)) ? result : x;
})

FUNCTION(hypot, (x, y), {
  const real sum = fma(x, x, y * y);
  if (RARE(NEEDS_SCALING(sum))) {
    const real scale = scale_for_squares(sum), a = x * scale, b = y * scale;
    const real result = sqrt(fma(a, a, b * b)) / scale;
    return ((fabs(x) == INF) | (fabs(y) == INF)) ? INF : result;
  }
  return sqrt(sum);
})
