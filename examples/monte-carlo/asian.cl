// The price of an Asian call, which pays the stock's mean over the option's life less the strike.
// No formula gives it, so this takes the mean payoff over random paths.
//
//     clyoke run asian.cl ../options/options.csv rate=0.05 volatility=0.2 paths=100000 seed=1

#include <clyoke/random.h>

// The evenly spaced dates whose prices count.
#define DATES 12

// Each work-item prices one option. `error` is the price's standard error.
kernel void price(global const float* spot, global const float* strike, global const float* years,
                  float rate, float volatility, uint paths, ulong seed, global float* call,
                  global float* error) {
  const size_t i = get_global_id(0);
  // An option's draws depend only on the seed and its row, whichever device takes it.
  Random random = random_start(seed, i);
  const float dt = years[i] / DATES;
  const float drift = (rate - volatility * volatility / 2) * dt, spread = volatility * sqrt(dt);

  // Welford's running mean and sum of squares, since plain sums of floats lose small terms.
  float mean = 0, squares = 0;
  for (uint path = 0; path < paths; path++) {
    float stock = spot[i], total = 0;
    for (int date = 0; date < DATES; date++) {
      stock *= exp(drift + spread * random_normal(&random));
      total += stock;
    }
    const float payoff = fmax(total / DATES - strike[i], 0.0f), surprise = payoff - mean;
    mean += surprise / (path + 1);
    squares += surprise * (payoff - mean);
  }
  const float discount = exp(-rate * years[i]);
  call[i] = discount * mean;
  error[i] = discount * sqrt(squares) / paths;
}
