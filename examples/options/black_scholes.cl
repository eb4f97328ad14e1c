// The prices of European options. This file is a whole job: the const pointers are its inputs, the
// other pointers its outputs, and the scalars its parameters.
//
//     clyoke run black_scholes.cl options.csv rate=0.05 volatility=0.2

#include "formula.h"

// Each work-item prices one option. The kernel takes no `count`, so there are exactly as many
// work-items as options, and it needs no test of its index.
kernel void price(global const float* spot, global const float* strike, global const float* years,
                  float rate, float volatility, global float* call, global float* put) {
  const size_t i = get_global_id(0);
  const Prices prices = black_scholes(spot[i], strike[i], years[i], rate, volatility);
  call[i] = prices.call;
  put[i] = prices.put;
}
