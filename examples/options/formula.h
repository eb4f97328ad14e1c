// The Black-Scholes formula. Define `Real` first, as float or a vector of floats.

typedef struct {
  Real call, put;
} Prices;

/// The standard normal distribution: CUDA's normcdff.
Real normal_below(Real x) {
  return 0.5f * erfc(-x * M_SQRT1_2_F);
}

Prices black_scholes(Real spot, Real strike, Real years, float rate, float volatility) {
  const Real discounted = strike * exp(-rate * years);
  // The floor keeps 0 / 0 from an option that expires now, at the money.
  const Real spread = fmax(volatility * sqrt(years), 1e-20f);
  const Real d1 = log(spot / discounted) / spread + 0.5f * spread;
  const Real d2 = d1 - spread;
  return (Prices){spot * normal_below(d1) - discounted * normal_below(d2),
                  discounted * normal_below(-d2) - spot * normal_below(-d1)};
}
