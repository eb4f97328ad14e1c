// e^x for cell models that spend most of their time on it.

#ifdef CLYOKE_GPU

static Vector exponential(Vector x) {
  return exp(x);
}

#else

#define BYTES_float 4
#define BYTES_double 8
#if JOIN(BYTES_, REAL) == 4
#define LIMIT(name) FLT_##name
#define TAYLOR_TERMS 8
#else
#define LIMIT(name) DBL_##name
#define TAYLOR_TERMS 14
#endif

// Faster than a CPU driver's exp, and good to a few ulp. It stops near the ends of the normal
// range, where exp goes on to 0 or infinity.
INLINE Vector exponential(Vector x) {
  const Vector most = (LIMIT(MAX_EXP) - 2) * R(0.693);
  x = x > most ? most : x;
  x = x < -most ? -most : x;

  // x = n ln 2 + r. Adding `rounder` leaves the whole number n, biased, in the mantissa's low bits.
  const REAL rounder = 1 / LIMIT(EPSILON) + (LIMIT(MAX_EXP) - 1);
  const Vector biased = x * R(1.4426950408889634) + rounder;
  const Vector n = biased - rounder;
  const Mask exponent = JOIN(as_, JOIN(WHOLE, LANES))(biased) << (LIMIT(MANT_DIG) - 1);
  const Vector two_to_the_n = JOIN(as_, JOIN(REAL, LANES))(exponent);
  // ln 2 comes in two parts, so that n times the first is exact.
  const Vector r = x - n * R(0.693359375) + n * R(2.1219444005469058e-4);

  // Taking the series two terms at a time halves the chain of dependent operations.
  REAL factor[TAYLOR_TERMS] = {1};
  UNROLLED_FOR(k, 1, TAYLOR_TERMS) factor[k] = factor[k - 1] / k;
  Vector sum = factor[TAYLOR_TERMS - 2] + factor[TAYLOR_TERMS - 1] * r;
  UNROLLED_FOR(pair, 2, TAYLOR_TERMS / 2 + 1) {
    const int k = TAYLOR_TERMS - 2 * pair;
    sum = sum * (r * r) + (factor[k] + factor[k + 1] * r);
  }
  return sum * two_to_the_n;
}

#endif
