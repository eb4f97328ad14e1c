// The price of a call whose terms are all constants, by erfc.
kernel void price(global const float* spot, global float* out) {
  size_t i = get_global_id(0);
  float years = 1.5f, strike = 100, rate = 0.02f, sigma = 0.3f;
  float d1 = (log(spot[i] / strike) + (rate + sigma * sigma / 2) * years) / (sigma * sqrt(years));
  float d2 = d1 - sigma * sqrt(years);
  out[i] = spot[i] * 0.5f * erfc(-d1 * 0.70710678f) - strike * exp(-rate * years) * 0.5f * erfc(-d2 * 0.70710678f);
}
