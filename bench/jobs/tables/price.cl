// The Black-Scholes price of a call. Polars and DuckDB have no erf, so all three take the normal
// distribution from formula 26.2.17 of Abramowitz and Stegun.
float normal_below(float x) {
  const float t = 1.0f / (1.0f + 0.2316419f * fabs(x));
  const float sum =
      t * (0.31938153f +
           t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  const float tail = 0.39894228f * exp(-0.5f * x * x) * sum;
  return x > 0 ? 1.0f - tail : tail;
}

kernel void price(global const float* spot, global const float* strike, global const float* years,
                  global const float* volatility, float rate, global float* price) {
  const size_t i = get_global_id(0);
  const float spread = volatility[i] * sqrt(years[i]);
  const float discounted = strike[i] * exp(-rate * years[i]);
  const float d1 = log(spot[i] / discounted) / spread + 0.5f * spread;
  price[i] = spot[i] * normal_below(d1) - discounted * normal_below(d1 - spread);
}
