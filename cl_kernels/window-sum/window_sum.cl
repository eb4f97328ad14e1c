// y[i] = x[i] + ... + x[i + reach], where x starts with its halo and reach = before + after.
//
// A running sum that subtracts the value leaving the window would carry a NaN, or the rounding
// error of a huge value, into every later result. So this only adds. The windows of a tile of
// neighbouring results share their middle, and differ in a suffix on the left and a prefix on the
// right:
//
//   x       | start ... start + tile | ... | start + reach ... start + reach + tile |
//   window        [------ suffix ----+ middle +------- prefix -------]
//
// One scan gives all the suffixes and another all the prefixes, whatever the window's width.

// Adding -0.0 changes no value, so the compiler may drop it. It must keep an addition of +0.0.
#define NONE (-0.0)

// Two hints that x86 compilers offer: fetch a value ahead of its use, and store past the cache.
#if MEMORY_HINTS && defined(__x86_64__)
#define FETCH_AHEAD(address) __builtin_prefetch((const void*)(size_t)(address))
#define STORE(value, address) __builtin_nontemporal_store(value, address)
#else
#define FETCH_AHEAD(address)
#define STORE(value, address) (*(address) = (value))
#endif

// The sum of values[from .. to).
static double sum_directly(global const double* values, size_t from, size_t to) {
  double sum = NONE;
  if (from + 8 <= to) {
    double8 lanes = NONE;
    for (; from + 8 <= to; from += 8) lanes += vload8(0, values + from);
    lanes.lo += lanes.hi;
    sum = (lanes.s0 + lanes.s2) + (lanes.s1 + lanes.s3);
  }
  for (; from < to; from++) sum += values[from];
  return sum;
}

// The sum of x[from .. to). Each level holds the sums of SPAN values of the level below, so a long
// range needs only its ragged ends from each.
static inline double sum_range(global const double* x, global const double* fine_sums,
                               global const double* coarse_sums, size_t from, size_t to) {
  double sum = NONE;
  global const double* values = x;
  for (int level = 0; level < 2 && to - from > 2 * SPAN; level++) {
    const size_t next_from = (from + SPAN - 1) / SPAN;
    const size_t next_to = to / SPAN;
    sum += sum_directly(values, from, next_from * SPAN) + sum_directly(values, next_to * SPAN, to);
    values = level == 0 ? fine_sums : coarse_sums;
    from = next_from;
    to = next_to;
  }
  return sum + sum_directly(values, from, to);
}

// Builds one level from the level below.
kernel void sum_spans(global const double* values, global double* sums, uint spans) {
  const size_t i = get_global_id(0);
  if (i < spans) sums[i] = sum_directly(values, i * SPAN, (i + 1) * SPAN);
}

// Sums each of 8 * `vectors` values with all those after it. Each lane doubles its sum from two
// values to four and to eight, then adds the result that lies eight places on.
static void scan_suffixes(global const double* values, int vectors, double8* suffixes,
                          global const double* needed_next) {
  double8 later_twos = NONE;
  double8 later_fours = NONE;
  double8 sums = NONE;
  for (int v = vectors - 1; v >= 0; v--) {
    FETCH_AHEAD(needed_next + 8 * (vectors - v));
    double8 neighbours = vload8(v, values + 1);
    if (v == vectors - 1) neighbours.s7 = NONE;
    const double8 twos = vload8(v, values) + neighbours;
    const double8 fours = twos + (double8)(twos.s23, twos.hi, later_twos.s01);
    sums += fours + (double8)(fours.hi, later_fours.lo);
    suffixes[v] = sums;
    later_twos = twos;
    later_fours = fours;
  }
}

// The mirror image of scan_suffixes, which also adds the other two parts of each window.
static void add_prefixes(global const double* values, int vectors, const double8* suffixes,
                         double middle, global double8* results) {
  double8 earlier_twos = NONE;
  double8 earlier_fours = NONE;
  double8 sums = middle;
  for (int v = 0; v < vectors; v++) {
    double8 neighbours = vload8(v, values - 1);
    if (v == 0) neighbours.s0 = NONE;
    const double8 twos = vload8(v, values) + neighbours;
    const double8 fours = twos + (double8)(earlier_twos.s67, twos.lo, twos.s45);
    sums += fours + (double8)(earlier_fours.hi, fours.lo);
    STORE(suffixes[v] + sums, results + v);
    earlier_twos = twos;
    earlier_fours = fours;
  }
}

// Each work-item gives SPAN results, eight at a time.
kernel void sum_windows(global const double* x, global const double* fine_sums,
                        global const double* coarse_sums, global double* y, uint reach,
                        ulong count) {
  size_t start = get_global_id(0) * SPAN;
  const size_t end = min((ulong)start + SPAN, count);

  // Narrow windows are quicker to add up than to scan.
  for (; reach < SCAN_FROM && start + 8 <= end; start += 8) {
    double8 sums = vload8(0, x + start);
    for (uint k = 1; k <= reach; k++) sums += vload8(0, x + start + k);
    STORE(sums, (global double8*)(y + start));
  }

  double8 suffixes[SPAN / 8];
  while (start + 8 <= end) {
    const int vectors = min(reach, (uint)(end - start)) / 8;
    const size_t tile = 8 * vectors;
    scan_suffixes(x + start, vectors, suffixes, x + start + reach + 256);
    const double middle = sum_range(x, fine_sums, coarse_sums, start + tile, start + reach);
    add_prefixes(x + start + reach, vectors, suffixes, middle, (global double8*)(y + start));
    start += tile;
  }

  for (; start < end; start++) {
    y[start] = sum_range(x, fine_sums, coarse_sums, start, start + reach + 1);
  }
}
