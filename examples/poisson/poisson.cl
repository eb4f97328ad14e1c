// Red-black successive over-relaxation. The grid is coloured like a chessboard, so a point's four
// neighbours all have the other colour, and the points of one colour can be changed in place at
// once. On n x n points it takes about n steps where Jacobi's method takes n^2.

/// By how much the equation is off at (x, y), times the square of the spacing.
double residual(global const double* u, global const double* f, uint x, uint y, uint nx, uint ny,
                double spacing) {
  const size_t i = (size_t)y * nx + x;
  const double left = x > 0 ? u[i - 1] : 0;
  const double right = x + 1 < nx ? u[i + 1] : 0;
  const double above = y > 0 ? u[i - nx] : 0;
  const double below = y + 1 < ny ? u[i + nx] : 0;
  return spacing * spacing * f[i] + left + right + above + below - 4 * u[i];
}

// One work-item for each point of that colour.
kernel void relax(global double* u, global const double* f, uint f_width, uint f_count,
                  double spacing, double omega, uint colour) {
  const uint y = get_global_id(1), x = 2 * get_global_id(0) + (y + colour) % 2;
  if (x >= f_width || y >= f_count) return;
  u[(size_t)y * f_width + x] += omega / 4 * residual(u, f, x, y, f_width, f_count, spacing);
}

// One work-item for each point. All that write `unsettled` write 1, so they need no atomic.
kernel void test(global const double* u, global const double* f, uint f_width, uint f_count,
                 double spacing, double tolerance, global uint* unsettled) {
  const uint x = get_global_id(0), y = get_global_id(1);
  if (x >= f_width || y >= f_count) return;
  const double off = fabs(residual(u, f, x, y, f_width, f_count, spacing));
  // NaN fails every comparison, so with `off > limit` a solution of NaNs would pass as settled.
  if (!(off <= tolerance * spacing * spacing)) *unsettled = 1;
}
