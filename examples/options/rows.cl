// The same prices as black_scholes.cl, from one input with a row for each option.

#include "formula.h"

// A row of `options` is spot, strike and years, as job.toml orders them.
kernel void price(global const float* options, uint count, float rate, float volatility,
                  global float* call, global float* put) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  global const float* row = options + 3 * i;
  const Prices prices = black_scholes(row[0], row[1], row[2], rate, volatility);
  call[i] = prices.call;
  put[i] = prices.put;
}
