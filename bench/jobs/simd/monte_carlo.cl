// The mean payoff of a call with strike 100 over random final prices.

#include <clyoke/random.h>

kernel void monte_carlo(global const float* spot, global float* out, int paths, int seed) {
  size_t i = get_global_id(0);
  Random random = random_start(seed, i);
  float total = 0;
  for (int path = 0; path < paths; path++) {
    total += fmax(spot[i] * exp(-0.025f + 0.3f * random_normal(&random)) - 100.0f, 0.0f);
  }
  out[i] = total / paths;
}
