// Heat spreads in a plate and in a rod that lies along its left edge. Arguments are matched by name
// with the buffers and parameters in job.toml.

// 2D: one work-item for each cell. At an edge a cell stands in for its missing neighbour, so no
// heat leaves.
kernel void spread_in_plate(global const float* plate, global float* plate_next, uint nx, uint ny,
                            float spread) {
  const size_t x = get_global_id(0), y = get_global_id(1), i = y * nx + x;
  const float left = plate[x > 0 ? i - 1 : i];
  const float right = plate[x + 1 < nx ? i + 1 : i];
  const float above = plate[y > 0 ? i - nx : i];
  const float below = plate[y + 1 < ny ? i + nx : i];
  plate_next[i] = plate[i] + spread * (left + right + above + below - 4 * plate[i]);
}

// 1D: the same along the rod.
kernel void spread_in_rod(global const float* rod, global float* rod_next, uint rod_cells,
                          float spread) {
  const size_t i = get_global_id(0);
  const float before = rod[i > 0 ? i - 1 : i];
  const float after = rod[i + 1 < rod_cells ? i + 1 : i];
  rod_next[i] = rod[i] + spread * (before + after - 2 * rod[i]);
}

// The interaction: cell i of the rod touches the first cell of the plate's row top + i. No two
// work-items share a cell, so the new values can be changed in place.
kernel void exchange(global float* plate_next, global float* rod_next, uint nx, uint top,
                     float contact) {
  const size_t i = get_global_id(0), touched = (top + i) * nx;
  const float flow = contact * (rod_next[i] - plate_next[touched]);
  rod_next[i] -= flow;
  plate_next[touched] += flow;
}
