// The Black-Scholes price of a call with strike 100, rate 0.02 and volatility 0.3.
kernel void bs(global const float* spot, global const float* years, global float* out) {
  size_t i = get_global_id(0);
  float spread = 0.3f * sqrt(years[i]);
  float d1 = (log(spot[i] / 100.0f) + 0.065f * years[i]) / spread;
  float d2 = d1 - spread;
  float p1 = 0.5f + 0.5f * erf(d1 * 0.70710678f);
  float p2 = 0.5f + 0.5f * erf(d2 * 0.70710678f);
  out[i] = spot[i] * p1 - 100.0f * exp(-0.02f * years[i]) * p2;
}
