// A fiber whose last column touches the middle of a tissue's first column.
//
// A launch costs more than a small grid's arithmetic, so one kernel steps both grids and their
// junction. It reads V from one pair of buffers and writes it to another, and the pairs are then
// swapped. The cell model supplies STATES, RESTING and cell_rates.

// The stimulus, at the start of the fiber.
#define PACED_COLUMNS 5
#define PACED_MS 2

// A V that decays towards 0 is cut off here, since subnormal numbers are very slow on many CPUs.
#define NEGLIGIBLE R(sizeof(REAL) == 4 ? 1e-15 : 1e-100)

// One row of either grid.
typedef struct {
  uint width;
  global const REAL *v, *above, *below;
  global REAL *v_next, *activation;
  // The row's first vector in the array of each inner state.
  size_t inner_start;
  REAL gx, gy;
  int paced_columns;
  // The column that touches the other grid, or -1, and the V that it meets there.
  int junction_column;
  REAL junction_v;
} Row;

static size_t vectors_in(uint width, uint height) {
  return (size_t)height * divide_up(width, LANES);
}

// Row y of a grid, with no stimulus or junction. A missing neighbour is the cell itself.
static Row row_of(global const REAL* v, global REAL* v_next, global REAL* activation, uint width,
                  uint height, uint y, REAL gx, REAL gy) {
  const size_t start = (size_t)y * width;
  const Row row = {.width = width,
                   .v = v + start,
                   .above = v + (y > 0 ? start - width : start),
                   .below = v + (y + 1 < height ? start + width : start),
                   .v_next = v_next + start,
                   .activation = activation + start,
                   .inner_start = vectors_in(width, y),
                   .gx = gx,
                   .gy = gy,
                   .junction_column = -1};
  return row;
}

// The current from the cells at column x, whose potential is v, to their neighbours.
INLINE Vector diffusion(const Row* row, uint x, Vector v, REAL g_junction) {
  const Vector left = left_neighbours(row->v[max(x, 1u) - 1], v);
  const Vector right = right_neighbours(v, row->v[min(x + LANES, row->width - 1)]);
  const Vector above = load_cells(row->above, x, row->width);
  const Vector below = load_cells(row->below, x, row->width);
  const Vector within = row->gx * (2 * v - left - right) + row->gy * (2 * v - above - below);

  const int junction_lane = row->junction_column - (int)x;
  if (junction_lane < 0 || junction_lane >= LANES) return within;
  const Vector across = g_junction * (v - row->junction_v);
  return lane_numbers() == (REAL)junction_lane ? within + across : within;
}

INLINE void note_activation(const Row* row, uint x, Vector v, REAL threshold, REAL time) {
  // Cells at rest need not read their times, nor do cells that stay active write them.
  if (!any_lane(v >= threshold)) return;
  const Vector noted = load_cells(row->activation, x, row->width);
  const Mask is_new = (v >= threshold) & (noted < 0);
  if (any_lane(is_new)) store_cells(row->activation, x, row->width, is_new ? (Vector)time : noted);
}

// Tells job.toml how large `inner` must be.
kernel void count_inner_states(global uint* inner_states) {
  *inner_states = STATES - 1;
}

// One work-item for each vector.
kernel void start_at_rest(global REAL* fiber_v, global REAL* tissue_v, global Vector* inner,
                          uint fiber_nx, uint fiber_ny, uint nx, uint ny) {
  const size_t vectors = vectors_in(fiber_nx, fiber_ny) + vectors_in(nx, ny);
  const size_t item = get_global_id(0);
  if (item >= vectors) return;
  for (int s = 1; s < STATES; s++) inner[(s - 1) * vectors + item] = RESTING[s];

  const size_t fiber_cells = (size_t)fiber_nx * fiber_ny;
  const size_t end = min((item + 1) * LANES, fiber_cells + (size_t)nx * ny);
  for (size_t cell = item * LANES; cell < end; cell++) {
    global REAL* v = cell < fiber_cells ? fiber_v + cell : tissue_v + (cell - fiber_cells);
    if (isnan(*v)) *v = RESTING[0];
  }
}

// One step of forward Euler. A work-item takes SPAN vectors of a row; the fiber's come first.
VECTORISED_BY_HAND
kernel void advance(global const REAL* restrict fiber_v, global const REAL* restrict tissue_v,
                    global REAL* restrict fiber_v_next, global REAL* restrict tissue_v_next,
                    global REAL* restrict fiber_activation, global REAL* restrict tissue_activation,
                    global Vector* restrict inner, uint fiber_nx, uint fiber_ny, uint nx, uint ny,
                    REAL g_fiber, REAL gx, REAL gy, REAL g_junction, REAL dt, REAL threshold,
                    ulong step) {
  // Odd steps run backwards, and so begin with the cells that are still in the cache.
  const uint group = step % 2 ? get_num_groups(0) - 1 - get_group_id(0) : get_group_id(0);
  const uint id = group * GROUP + get_local_id(0);
  const uint fiber_items = fiber_ny * divide_up(fiber_nx, SPAN * LANES);
  const bool in_fiber = id < fiber_items;
  const uint item = in_fiber ? id : id - fiber_items;
  const uint row_items = divide_up(in_fiber ? fiber_nx : nx, SPAN * LANES);
  const uint y = item / row_items;
  if (y >= ny) return;

  const REAL time = step * dt;
  // Fiber row y meets tissue row top + y.
  const uint top = (ny - fiber_ny) / 2;
  Row row;
  if (in_fiber) {
    row = row_of(fiber_v, fiber_v_next, fiber_activation, fiber_nx, fiber_ny, y, g_fiber, g_fiber);
    row.paced_columns = time < PACED_MS ? PACED_COLUMNS : 0;
    row.junction_column = fiber_nx - 1;
    row.junction_v = tissue_v[(size_t)(top + y) * nx];
  } else {
    row = row_of(tissue_v, tissue_v_next, tissue_activation, nx, ny, y, gx, gy);
    row.inner_start += vectors_in(fiber_nx, fiber_ny);
    if (y >= top && y < top + fiber_ny) {
      row.junction_column = 0;
      row.junction_v = fiber_v[(size_t)(y - top + 1) * fiber_nx - 1];
    }
  }

  const size_t vectors = vectors_in(fiber_nx, fiber_ny) + vectors_in(nx, ny);
  uint x = item % row_items * SPAN * LANES;
  for (int i = 0; i < SPAN && x < row.width; i++, x += LANES) {
    global Vector* own = inner + row.inner_start + x / LANES;
    Vector state[STATES], rate[STATES];
    const Vector v = state[0] = load_cells(row.v, x, row.width);
    UNROLLED_FOR(s, 1, STATES) state[s] = own[(s - 1) * vectors];

    const Vector pace = lane_numbers() < (REAL)(row.paced_columns - (int)x) ? (Vector)1 : (Vector)0;
    cell_rates(state, pace, diffusion(&row, x, v, g_junction), rate);

    const Vector next = v + dt * rate[0];
    store_cells(row.v_next, x, row.width, fabs(next) < NEGLIGIBLE ? (Vector)0 : next);
    UNROLLED_FOR(s, 1, STATES) own[(s - 1) * vectors] = state[s] + dt * rate[s];
    note_activation(&row, x, v, threshold, time);
  }
}
