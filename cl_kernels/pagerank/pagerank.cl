// rank[v] = (1 - damping) / n + damping * (stranded / n + the shares that v's sources send it)
//
// A vertex's row lists its sources. Rows may be empty or hold millions, so the work is not divided
// by rows. Picture each vertex followed by its row, and cut that sequence into tiles of equal size:
//
//   | v0 e e v1 v2 e | e e e e e e | e v3 e e v4 e |
//     inflow[0 .. 2]    carry[1]     carry[2], inflow[3 .. 4]
//
// A work-group sums each row of one tile. A row that runs on leaves a carry in each later tile.
// Every sum has a fixed order, so a device gives the same bits on every run.

typedef REAL real;
#define VECTOR_OF_(type, size) type##size
#define VECTOR_OF(type, size) VECTOR_OF_(type, size)
typedef VECTOR_OF(REAL, 2) real2;
typedef VECTOR_OF(REAL, 8) real8;

// Into the second-level cache, which can have far more misses in flight than the first.
#ifdef __x86_64__
#define FETCH_AHEAD(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define FETCH_AHEAD(address) (void)(address)
#endif

#define ONE_GROUP_SIZE __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// Where a vertex stands in the sequence.
static ulong place_of(global const uint* offsets, uint v) {
  return (ulong)offsets[v] + v;
}

kernel void copy_ids(global const ulong* graph_ids, global ulong* vertex, uint graph_count) {
  const size_t v = get_global_id(0);
  if (v < graph_count) vertex[v] = graph_ids[v];
}

kernel void count_out_edges(global const uint* graph_neighbors, global uint* out_degree,
                            uint graph_edges) {
  const size_t edge = get_global_id(0);
  if (edge < graph_edges) atomic_inc(&out_degree[graph_neighbors[edge]]);
}

// A binary search for the number of vertices that stand before each tile, and before the end.
kernel void find_first_rows(global const uint* graph_offsets, global uint* first_row,
                            uint graph_count, uint tiles) {
  const ulong tile = get_global_id(0);
  if (tile > tiles) return;
  uint low = 0;
  uint high = graph_count;
  while (low < high) {
    const uint middle = low + (high - low) / 2;
    if (place_of(graph_offsets, middle) < tile * TILE) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  first_row[tile] = low;
}

// Helpers that take local memory are not static: PoCL 3.1 would give them the wrong array.
real sum_directly(local const real* values, int from, int to) {
#ifdef CLYOKE_CPU
  // Eight at a time, with those past the end left out. Most rows then take one round, which spares
  // the CPU a mispredicted branch.
  const real8 lane = (real8)(0, 1, 2, 3, 4, 5, 6, 7);
  real8 sums = 0;
  for (int i = from; i < to; i += 8) sums += lane < (real)(to - i) ? vload8(0, values + i) : 0;
  sums.lo += sums.hi;
  return (sums.s0 + sums.s2) + (sums.s1 + sums.s3);
#else
  real sum = 0;
  for (int i = from; i < to; i++) sum += values[i];
  return sum;
#endif
}

// The sum of values[from .. to). Only the ragged ends of a long range are added one by one.
real sum_range(local const real* values, local const real* span_sums, uint from, uint to) {
  const uint first_span = (from + SPAN - 1) / SPAN;
  const uint end_span = to / SPAN;
  if (first_span >= end_span) return sum_directly(values, from, to);
  return sum_directly(values, from, first_span * SPAN) +
         sum_directly(span_sums, first_span, end_span) + sum_directly(values, end_span * SPAN, to);
}

kernel ONE_GROUP_SIZE void gather_shares(global const uint* restrict graph_offsets,
                                         global const uint* restrict graph_neighbors,
                                         global const uint* restrict first_row,
                                         global const real* restrict share,
                                         global real* restrict inflow, global real* restrict carry,
                                         uint graph_edges) {
  // sum_directly may read up to seven values too far.
  local real values[TILE + 7];
  local real span_sums[TILE / SPAN + 7];
  const uint item = get_local_id(0);
  const ulong tile = get_group_id(0);
  const uint row_begin = first_row[tile];
  const uint row_end = first_row[tile + 1];
  const uint edge_begin = tile * TILE - row_begin;
  const uint edges = min((uint)TILE - (row_end - row_begin), graph_edges - edge_begin);

  // Nearly all the time goes into these scattered reads. With no sum in between, many are in
  // flight at once.
  global const uint* sources = graph_neighbors + edge_begin;
  const uint last = graph_edges - edge_begin - 1;
  for (uint i = item; i < edges; i += GROUP) {
    if (AHEAD > 0) FETCH_AHEAD(share + sources[min(i + AHEAD, last)]);
    values[i] = share[sources[i]];
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint span = item; span < edges / SPAN; span += GROUP) {
    span_sums[span] = sum_directly(values + span * SPAN, 0, SPAN);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint v = row_begin + item; v < row_end; v += GROUP) {
    inflow[v] = sum_range(values, span_sums, graph_offsets[v] - edge_begin,
                          min(graph_offsets[v + 1] - edge_begin, edges));
  }
  if (item == GROUP - 1) {
    carry[tile] =
        sum_range(values, span_sums, 0, min(graph_offsets[row_begin] - edge_begin, edges));
  }
}

// Adds the carries of a row that runs over several tiles. There may be thousands, so each
// addition's rounding error is made up for in the next (Kahan's method).
static real add_carries(real sum, global const real* carry, uint first_tile, uint last_tile) {
  real excess = 0;
  for (uint tile = first_tile + 1; tile <= last_tile; tile++) {
    const real term = carry[tile] - excess;
    const real next = sum + term;
    excess = (next - sum) - term;
    sum = next;
  }
  return sum;
}

// Leaves the sum of every work-item's value in sums[0].
void sum_over_group(real2 value, local real2* sums) {
  const uint item = get_local_id(0);
  sums[item] = value;
  for (uint stride = GROUP / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < stride) sums[item] += sums[item + stride];
  }
}

// Each work-group updates TILE vertices, and totals their change (x) and their stranded rank (y).
kernel ONE_GROUP_SIZE void update_ranks(
    global const uint* restrict graph_offsets, global const uint* restrict out_degree,
    global const real* restrict inflow, global const real* restrict carry,
    global const real* restrict stranded, global real* restrict rank, global real* restrict share,
    global real2* restrict group_totals, uint graph_count, REAL damping) {
  local real2 sums[GROUP];
  const real base = (1 - damping + damping * *stranded) / graph_count;
  const uint begin = get_group_id(0) * TILE;
  const uint end = min(begin + TILE, graph_count);
  real2 totals = 0;
  for (uint v = begin + get_local_id(0); v < end; v += GROUP) {
    const uint degree = out_degree[v];
    const real previous = rank[v];
    const real received = add_carries(inflow[v], carry, place_of(graph_offsets, v) / TILE,
                                      (place_of(graph_offsets, v + 1) - 1) / TILE);
    const real updated = base + damping * received;
    rank[v] = updated;
    share[v] = updated / max(degree, 1u);
    totals += (real2)(fabs(updated - previous), degree == 0 ? updated : 0);
  }
  sum_over_group(totals, sums);
  if (get_local_id(0) == 0) group_totals[get_group_id(0)] = sums[0];
}

kernel ONE_GROUP_SIZE void add_totals(global const real2* group_totals, global real* residual,
                                      global real* stranded, uint groups) {
  local real2 sums[GROUP];
  real2 totals = 0;
  for (uint i = get_local_id(0); i < groups; i += GROUP) totals += group_totals[i];
  sum_over_group(totals, sums);
  if (get_local_id(0) == 0) {
    *residual = sums[0].x;
    *stranded = sums[0].y;
  }
}
