// The Black-Scholes formula.

typedef struct {
  float call, put;
} Prices;

/// The standard normal distribution: CUDA's normcdff.
float normal_below(float x) {
  return 0.5f * erfc(-x * M_SQRT1_2_F);
}

Prices black_scholes(float spot, float strike, float years, float rate, float volatility) {
  const float discounted = strike * exp(-rate * years);
  // The floor keeps 0 / 0 from an option that expires now, at the money.
  const float spread = fmax(volatility * sqrt(years), 1e-20f);
  const float d1 = log(spot / discounted) / spread + 0.5f * spread;
  const float d2 = d1 - spread;
  return (Prices){spot * normal_below(d1) - discounted * normal_below(d2),
                  discounted * normal_below(-d2) - spot * normal_below(-d1)};
}
