// The native_ and half_ forms. The accurate functions are fast enough to serve as both.

#define REDUCED(name, parameters, value) \
  OVERLOADED float clyoke_native_##name(TYPED(float, UNWRAP parameters)) { return value; } \
  OVERLOADED float clyoke_half_##name(TYPED(float, UNWRAP parameters)) { return value; }

REDUCED(cos, (x), clyoke_cos(x))
REDUCED(divide, (x, y), x / y)
REDUCED(exp, (x), clyoke_exp(x))
REDUCED(exp2, (x), clyoke_exp2(x))
REDUCED(exp10, (x), clyoke_exp10(x))
REDUCED(log, (x), clyoke_log(x))
REDUCED(log2, (x), clyoke_log2(x))
REDUCED(log10, (x), clyoke_log10(x))
REDUCED(powr, (x, y), clyoke_powr(x, y))
REDUCED(recip, (x), 1 / x)
REDUCED(rsqrt, (x), clyoke_rsqrt(x))
REDUCED(sin, (x), clyoke_sin(x))
REDUCED(sqrt, (x), sqrt(x))
REDUCED(tan, (x), clyoke_tan(x))
