// C = A B, for a chunk of `count` rows of A. B has b_count rows and b_width columns.
//
// Both matrices are first packed into panels: TILE_ROWS rows of A, or TILE_COLUMNS columns of B,
// with the values for one k side by side, padded with zeros. A tile of C is then the product of two
// panels, each read from start to end, and only the stores to C have to mind the edges.

#define PASTE(a, b) a##b
#define WITH_LANES(name, lanes) PASTE(name, lanes)
// Arrays stay in registers only if every loop over them is unrolled.
#define UNROLLED_FOR(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)

// Not a typedef: clyoke would compile a second time to learn what an argument's type stands for.
#define Vector WITH_LANES(REAL, LANES)

// Panels are padded to a multiple of this depth, here and in job.toml.
#define PACK_DEPTH 16

static size_t panel_depth(uint depth) {
  return (depth + PACK_DEPTH - 1) / PACK_DEPTH * PACK_DEPTH;
}

// Packs PACK_DEPTH values of one line: a row of A or a column of B.
static void pack(global const REAL* matrix, size_t line_stride, size_t k_stride, uint lines,
                 uint depth, global REAL* panels, uint panel_lines) {
  const uint pieces = panel_depth(depth) / PACK_DEPTH;
  const uint piece = get_global_id(0) / panel_lines;
  const uint place = get_global_id(0) % panel_lines;
  const uint panel_start = piece / pieces * panel_lines;
  if (panel_start >= lines) return;

  const uint line = panel_start + place;
  const uint k_start = piece % pieces * PACK_DEPTH;
  global REAL* packed = panels + (size_t)piece * PACK_DEPTH * panel_lines + place;
  const size_t start = line * line_stride + k_start * k_stride;
  const uint inside = line < lines ? depth - k_start : 0;
  if (inside >= PACK_DEPTH) {
    UNROLLED_FOR(k, PACK_DEPTH) packed[k * panel_lines] = matrix[start + k * k_stride];
    return;
  }
  for (uint k = 0; k < PACK_DEPTH; k++) {
    packed[k * panel_lines] = k < inside ? matrix[start + k * k_stride] : 0;
  }
}

kernel void pack_a(global const REAL* restrict a, global REAL* restrict a_panels, uint count,
                   uint b_count) {
  pack(a, b_count, 1, count, b_count, a_panels, TILE_ROWS);
}

kernel void pack_b(global const REAL* restrict b, global REAL* restrict b_panels, uint b_count,
                   uint b_width) {
  pack(b, 1, b_width, b_width, b_count, b_panels, TILE_COLUMNS);
}

// Stores as much of a vector as lies inside C.
static void store(Vector values, global REAL* c, uint row, uint column, uint rows, uint columns) {
  if (row >= rows || column >= columns) return;
  global REAL* target = c + (size_t)row * columns + column;
  if (column + LANES <= columns) {
    WITH_LANES(vstore, LANES)(values, 0, target);
    return;
  }
  REAL lanes[LANES];
  WITH_LANES(vstore, LANES)(values, 0, lanes);
  for (uint i = 0; column + i < columns; i++) target[i] = lanes[i];
}

#if TILE_COLUMNS == 1

// For a B of a few columns, where a tile would be mostly padding. Its panels are its columns, and A
// is read where it lies.
kernel void multiply_narrow(global const REAL* a, global const REAL* b_panels, global REAL* c,
                            uint count, uint b_count, uint b_width) {
  const size_t row = get_global_id(0);
  if (row >= count) return;
  global const REAL* a_row = a + row * b_count;

  for (uint column = 0; column < b_width; column++) {
    global const REAL* b_column = b_panels + column * panel_depth(b_count);
    REAL sum = 0;
    if (b_count >= 16) {
      WITH_LANES(REAL, 16) sums = 0;
      for (uint v = 0; v < b_count / 16; v++) sums += vload16(v, a_row) * vload16(v, b_column);
      sums.lo += sums.hi;
      sums.s0123 += sums.s4567;
      sum = (sums.s0 + sums.s2) + (sums.s1 + sums.s3);
    }
    for (uint k = b_count / 16 * 16; k < b_count; k++) sum += a_row[k] * b_column[k];
    c[row * b_width + column] = sum;
  }
}

#elif SHARE_TILES

#define ITEMS_DOWN (TILE_ROWS / ITEM_ROWS)
#define ITEMS_ACROSS (TILE_COLUMNS / ITEM_COLUMNS)
#define ITEMS (ITEMS_DOWN * ITEMS_ACROSS)
// Vectors in one step of each panel.
#define A_STEP (DEPTH * TILE_ROWS / LANES)
#define B_STEP (DEPTH * TILE_COLUMNS / LANES)

// For GPUs. A work-group computes one tile, and each work-item keeps ITEM_ROWS x ITEM_COLUMNS of it
// in registers. The panels pass through local memory in steps of DEPTH. That memory has two halves,
// so the next step is fetched while this one is multiplied, with one barrier between them.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void multiply_shared_tile(
    global const Vector* restrict a_panels, global const Vector* restrict b_panels,
    global REAL* restrict c, uint count, uint b_count, uint b_width) {
  local Vector a_steps[2][A_STEP];
  local Vector b_steps[2][B_STEP];

  // Each 32 neighbours cover a patch of 4 x 8, so that they read few distinct vectors. An item's
  // own vectors lie far apart, so that neighbours read from different banks.
  const int item = get_local_id(0);
  const int down = item / (4 * ITEMS_ACROSS) * 4 + item % 4;
  const int across = item / 4 % ITEMS_ACROSS;

  const int steps = panel_depth(b_count) / DEPTH;
  global const Vector* a_next = a_panels + get_group_id(0) * steps * A_STEP + item;
  global const Vector* b_next = b_panels + get_group_id(1) * steps * B_STEP + item;
  UNROLLED_FOR(i, A_STEP / ITEMS) a_steps[0][item + i * ITEMS] = a_next[i * ITEMS];
  UNROLLED_FOR(i, B_STEP / ITEMS) b_steps[0][item + i * ITEMS] = b_next[i * ITEMS];

  Vector sums[ITEM_ROWS][ITEM_COLUMNS / LANES];
  UNROLLED_FOR(row, ITEM_ROWS) UNROLLED_FOR(v, ITEM_COLUMNS / LANES) sums[row][v] = 0;

  for (int s = 0; s < steps; s++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    // The last step fetches itself again, which is cheaper than a branch around the loads.
    a_next += s + 1 < steps ? A_STEP : 0;
    b_next += s + 1 < steps ? B_STEP : 0;
    Vector a_fetched[A_STEP / ITEMS];
    Vector b_fetched[B_STEP / ITEMS];
    UNROLLED_FOR(i, A_STEP / ITEMS) a_fetched[i] = a_next[i * ITEMS];
    UNROLLED_FOR(i, B_STEP / ITEMS) b_fetched[i] = b_next[i * ITEMS];

    const int now = s % 2;
    UNROLLED_FOR(k, DEPTH) {
      local const Vector* a_line = a_steps[now] + k * (TILE_ROWS / LANES) + down;
      local const Vector* b_line = b_steps[now] + k * (TILE_COLUMNS / LANES) + across;
      REAL a_values[ITEM_ROWS];
      UNROLLED_FOR(v, ITEM_ROWS / LANES) {
        WITH_LANES(vstore, LANES)(a_line[v * ITEMS_DOWN], v, a_values);
      }
      UNROLLED_FOR(row, ITEM_ROWS) UNROLLED_FOR(v, ITEM_COLUMNS / LANES) {
        sums[row][v] += a_values[row] * b_line[v * ITEMS_ACROSS];
      }
    }

    UNROLLED_FOR(i, A_STEP / ITEMS) a_steps[1 - now][item + i * ITEMS] = a_fetched[i];
    UNROLLED_FOR(i, B_STEP / ITEMS) b_steps[1 - now][item + i * ITEMS] = b_fetched[i];
  }

  UNROLLED_FOR(row, ITEM_ROWS) UNROLLED_FOR(v, ITEM_COLUMNS / LANES) {
    const uint tile_row = (row / LANES * ITEMS_DOWN + down) * LANES + row % LANES;
    const uint tile_column = (v * ITEMS_ACROSS + across) * LANES;
    store(sums[row][v], c, get_group_id(0) * TILE_ROWS + tile_row,
          get_group_id(1) * TILE_COLUMNS + tile_column, count, b_width);
  }
}

#else

#define TILE_VECTORS (TILE_COLUMNS / LANES)

typedef Vector Tile[TILE_ROWS][TILE_VECTORS];

// Adds `depth` steps of two panels to a tile, which stays in vector registers meanwhile.
static void add_product(global const REAL* a, global const Vector* b, uint depth, bool is_first,
                        Tile tile) {
  Tile sums;
  UNROLLED_FOR(row, TILE_ROWS) UNROLLED_FOR(v, TILE_VECTORS) sums[row][v] = 0;
#pragma unroll 4
  for (uint k = 0; k < depth; k++, a += TILE_ROWS, b += TILE_VECTORS) {
    UNROLLED_FOR(row, TILE_ROWS) UNROLLED_FOR(v, TILE_VECTORS) sums[row][v] += a[row] * b[v];
  }
  if (!is_first) {
    UNROLLED_FOR(row, TILE_ROWS) UNROLLED_FOR(v, TILE_VECTORS) sums[row][v] += tile[row][v];
  }
  UNROLLED_FOR(row, TILE_ROWS) UNROLLED_FOR(v, TILE_VECTORS) tile[row][v] = sums[row][v];
}

// For CPUs. A work-item computes a block of many tiles in steps of DEPTH. One step of a panel of B
// stays in the first-level cache while the block's panels of A go by from the second.
kernel void multiply_block(global const REAL* a_panels, global const Vector* b_panels,
                           global REAL* c, uint count, uint b_count, uint b_width) {
  const uint top = get_global_id(0) * ITEM_ROWS;
  const uint left = get_global_id(1) * ITEM_COLUMNS;
  const uint rows = min(count - top, (uint)ITEM_ROWS);
  const uint columns = min(b_width - left, (uint)ITEM_COLUMNS);
  const size_t depth = panel_depth(b_count);

  // Rows of C that lie a power of two apart would evict each other from the cache. These do not.
  Tile tiles[ITEM_COLUMNS / TILE_COLUMNS][ITEM_ROWS / TILE_ROWS];

  for (uint k = 0; k < b_count; k += DEPTH) {
    for (uint column = 0; column < columns; column += TILE_COLUMNS) {
      global const Vector* b = b_panels + (left + column) / LANES * depth + k * TILE_VECTORS;
      for (uint row = 0; row < rows; row += TILE_ROWS) {
        add_product(a_panels + (top + row) * depth + (size_t)k * TILE_ROWS, b,
                    min(b_count - k, (uint)DEPTH), k == 0,
                    tiles[column / TILE_COLUMNS][row / TILE_ROWS]);
      }
    }
  }

  for (uint row = 0; row < rows; row++) {
    for (uint v = 0; v * LANES < columns; v++) {
      store(tiles[v / TILE_VECTORS][row / TILE_ROWS][row % TILE_ROWS][v % TILE_VECTORS], c,
            top + row, left + v * LANES, count, b_width);
    }
  }
}

#endif
