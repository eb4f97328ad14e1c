// Mitchell and Schaeffer (2003): a potential between 0 and 1, and one gate.

// The states of a cell, with V first, and their values at the start.
enum { V, H, STATES };
constant REAL RESTING[STATES] = {0, 1};

// Sets rate[s] to the time derivative of each state y[s]. `pace` is 1 during the stimulus, and
// `i_diff` is the current that leaves for the neighbours. Each Vector holds several cells, so
// choose with ?: and not with if.
static void cell_rates(const Vector* y, Vector pace, Vector i_diff, Vector* rate) {
  const Vector v = y[V], h = y[H];
  const Vector inward = h * v * v * (1 - v) * R(1 / 0.3);
  const Vector outward = v * R(1 / 6.0);
  rate[V] = inward - outward + R(0.5) * pace - i_diff;
  rate[H] = v < R(0.13) ? (1 - h) * R(1 / 120.0) : -h * R(1 / 150.0);
}
