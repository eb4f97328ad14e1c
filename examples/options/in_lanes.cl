// The same prices as black_scholes.cl, but a work-item takes LANES options at once, one in each
// lane of a vector. CPU drivers do not vectorise calls to exp, log or erfc by themselves.

#if LANES == 1
#define Real float
#else
#define Real float8
#endif
#include "formula.h"

typedef union {
  Real all;
  float lane[LANES];
} Lanes;

// A row of `options` is spot, strike and years, as job.toml orders them.
kernel void price(global const float* options, uint count, float rate, float volatility,
                  global float* call, global float* put) {
  const size_t start = get_global_id(0) * LANES;
  if (start >= count) return;

  Lanes spot, strike, years;
  for (int k = 0; k < LANES; k++) {
    // Lanes beyond the end of the chunk repeat its last option.
    const float3 row = vload3(min(start + k, (size_t)count - 1), options);
    spot.lane[k] = row.x;
    strike.lane[k] = row.y;
    years.lane[k] = row.z;
  }

  const Prices prices = black_scholes(spot.all, strike.all, years.all, rate, volatility);
  const Lanes calls = {prices.call}, puts = {prices.put};
  for (int k = 0; k < LANES && start + k < count; k++) {
    call[start + k] = calls.lane[k];
    put[start + k] = puts.lane[k];
  }
}
