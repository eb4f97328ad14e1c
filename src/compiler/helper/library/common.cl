// Simple functions of real numbers.

FUNCTION(fmin, (x, y), { return ((y < x) | (x != x)) ? y : x; })
FUNCTION(fmax, (x, y), { return ((y > x) | (x != x)) ? y : x; })
// OpenCL leaves a NaN here undefined. These skip it, as GPUs do.
FUNCTION(min, (x, y), { return clyoke_fmin(x, y); })
FUNCTION(max, (x, y), { return clyoke_fmax(x, y); })
FUNCTION(clamp, (x, low, high), { return clyoke_fmin(clyoke_fmax(x, low), high); })

FUNCTION(mad, (a, b, c), { return a * b + c; })
FUNCTION(mix, (x, y, share), { return (y - x) * share + x; })
FUNCTION(step, (edge, x), { return x < edge ? 0 : 1; })
FUNCTION(smoothstep, (low, high, x), {
  const real t = clyoke_clamp((x - low) / (high - low), (real)0, (real)1);
  return t * t * (3 - 2 * t);
})

FUNCTION(sign, (x), {
  const real signed_size = flip_sign(x == 0 ? (real)0 : 1, x);
  return x != x ? 0 : signed_size;
})
FUNCTION(copysign, (x, y), { return flip_sign(fabs(x), y); })
FUNCTION(fdim, (x, y), { return x <= y ? 0 : x - y; })
FUNCTION(degrees, (x), { return x * (real)(180 / M_PI); })
FUNCTION(radians, (x), { return x * (real)(M_PI / 180); })

FUNCTION(ceil, (x), { return -floor(-x); })
FUNCTION(trunc, (x), { return flip_sign(floor(fabs(x)), x); })
// Adding 1/2 itself would take the number just below 1/2 up to 1.
FUNCTION(round, (x), { return flip_sign(floor(fabs(x) + FROM_BITS(BITS(0.5f) - 1)), x); })

FUNCTION(fmod, (x, y), {
  const real a = fabs(x), b = fabs(y), quotient = floor(a / b);
  if (RARE(!((quotient < ROUNDER) & (b < INF)))) return fmod(x, y);
  // The rounded quotient may be one too large. Both steps are exact.
  const real rest = fma(-quotient, b, a);
  return flip_sign(rest < 0 ? rest + b : rest, x);
})
