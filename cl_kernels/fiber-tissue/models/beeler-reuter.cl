// Beeler and Reuter (1977): a ventricular cell, with V in mV, calcium in mol/l and six gates.

#include "exponential.h"

enum { V, CA, M, H, J, D, F, X, STATES };
constant REAL RESTING[STATES] = {-84.622, 2e-7, 0.01, 0.99, 0.98, 0.003, 0.99, 0.0004};

// scale e^(slope (v + shift)), split so that the compiler works out the first factor, and terms of
// one slope share the second.
#define EXP(scale, slope, shift) (R((scale) * exp((slope) * (shift))) * exponential(R(slope) * v))

// u / (1 - e^-u), given e^-u. That is 0/0 at u = 0, so its series takes over nearby.
static Vector ramp(Vector u, Vector decay) {
  const Vector u2 = u * u;
  const Vector series = 1 + u / 2 + u2 * (R(1 / 12.0) - u2 * (R(1 / 720.0) - u2 * R(1 / 30240.0)));
  return fabs(u) < R(0.1) ? series : u / (1 - decay);
}

static Vector gate_rate(Vector open, Vector opening, Vector closing) {
  return opening * (1 - open) - closing * open;
}

static void cell_rates(const Vector* y, Vector pace, Vector i_diff, Vector* rate) {
  const Vector v = y[V];

  const Vector i_na = (4 * y[M] * y[M] * y[M] * y[H] * y[J] + R(0.003)) * (v - 50);
  const Vector i_si = R(0.09) * y[D] * y[F] * (v + R(82.3) + R(13.0287) * log(y[CA]));
  const Vector k = EXP(1, 0.04, 53);
  const Vector i_k1 = R(0.35) * (4 * (EXP(1, 0.04, 85) - 1) / (k * k + k) +
                                 5 * ramp(R(0.04) * (v + 23), EXP(1, -0.04, 23)));
  const Vector i_x1 = y[X] * (EXP(1, 0.04, 77) - 1) * EXP(0.8, -0.04, 35);
  rate[V] = 25 * pace - (i_k1 + i_x1 + i_na + i_si + i_diff);
  rate[CA] = R(-1e-7) * i_si + R(0.07) * (R(1e-7) - y[CA]);

  rate[M] = gate_rate(y[M], 10 * ramp(R(0.1) * (v + 47), EXP(1, -0.1, 47)), EXP(40, -0.056, 72));
  rate[H] = gate_rate(y[H], EXP(0.126, -0.25, 77), R(1.7) / (1 + EXP(1, -0.082, 22.5)));
  rate[J] = gate_rate(y[J], EXP(0.055, -0.25, 78) / (1 + EXP(1, -0.2, 78)),
                      R(0.3) / (1 + EXP(1, -0.1, 32)));
  rate[D] = gate_rate(y[D], EXP(0.095, -0.01, -5) / (1 + EXP(1, -0.072, -5)),
                      EXP(0.07, -0.017, 44) / (1 + EXP(1, 0.05, 44)));
  rate[F] = gate_rate(y[F], EXP(0.012, -0.008, 28) / (1 + EXP(1, 0.15, 28)),
                      EXP(0.0065, -0.02, 30) / (1 + EXP(1, -0.2, 30)));
  rate[X] = gate_rate(y[X], EXP(0.0005, 0.083, 50) / (1 + EXP(1, 0.057, 50)),
                      EXP(0.0013, -0.06, 20) / (1 + EXP(1, -0.04, 20)));
}
