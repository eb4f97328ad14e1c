// A Vector holds one value for each of LANES neighbouring cells of a row.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
// Arrays stay in registers only if every loop over them is unrolled.
#define UNROLLED_FOR(i, from, to) _Pragma("unroll") for (int i = (from); i < (to); i++)
// A call would make a CPU put all its vectors on the stack.
#define INLINE static __attribute__((always_inline))
// A constant in the job's precision. OpenCL refuses to mix a double with a vector of floats.
#define R(constant) ((REAL)(constant))

typedef JOIN(REAL, LANES) Vector;
// What comparing two Vectors gives. WHOLE is the integer type of REAL's size.
typedef JOIN(WHOLE, LANES) Mask;

// Intel's CPU driver would vectorise again, across work-items, and be up to ten times slower.
#ifdef CLYOKE_CPU
#define VECTORISED_BY_HAND __attribute__((vec_type_hint(Vector)))
#else
#define VECTORISED_BY_HAND
#endif

typedef union {
  Vector all;
  REAL lane[LANES];
} Lanes;

INLINE uint divide_up(uint a, uint b) {
  return (a + b - 1) / b;
}

// 0, 1, 2, ...
INLINE Vector lane_numbers(void) {
  Lanes numbers;
  UNROLLED_FOR(i, 0, LANES) numbers.lane[i] = i;
  return numbers.all;
}

// Like any(), which CPU drivers compile to a chain of branches.
INLINE bool any_lane(Mask condition) {
#if LANES == 16
  condition.lo |= condition.hi;
#endif
#if LANES >= 8
  condition.s0123 |= condition.s4567;
#endif
#if LANES >= 4
  condition.s01 |= condition.s23;
#endif
  return (condition.s0 | condition.s1) < 0;
}

// Each lane's left neighbour, given that of the first.
INLINE Vector left_neighbours(REAL before, Vector values) {
  Lanes from = {values}, to = {(Vector)before};
  UNROLLED_FOR(i, 1, LANES) to.lane[i] = from.lane[i - 1];
  return to.all;
}

// Each lane's right neighbour, given that of the last.
INLINE Vector right_neighbours(Vector values, REAL after) {
  Lanes from = {values}, to = {(Vector)after};
  UNROLLED_FOR(i, 1, LANES) to.lane[i - 1] = from.lane[i];
  return to.all;
}

// A CPU moves a vector in one piece at any address, a GPU only if it is aligned.
#ifdef CLYOKE_CPU
#define IN_ONE_PIECE(x, width) ((x) + LANES <= (width))
#define LOAD(address) JOIN(vload, LANES)(0, address)
#define STORE(address, values) JOIN(vstore, LANES)(values, 0, address)
#else
#define IN_ONE_PIECE(x, width) ((width) % LANES == 0)
#define LOAD(address) (*(global const Vector*)(address))
#define STORE(address, values) (*(global Vector*)(address) = (values))
#endif

// The values of a row from column x on. Lanes past its end repeat its last value.
INLINE Vector load_cells(global const REAL* row, uint x, uint width) {
  if (IN_ONE_PIECE(x, width)) return LOAD(row + x);
  Lanes cells;
  UNROLLED_FOR(i, 0, LANES) cells.lane[i] = row[min(x + i, width - 1)];
  return cells.all;
}

// Lanes past the row's end are dropped.
INLINE void store_cells(global REAL* row, uint x, uint width, Vector values) {
  if (IN_ONE_PIECE(x, width)) {
    STORE(row + x, values);
    return;
  }
  const Lanes cells = {values};
  UNROLLED_FOR(i, 0, LANES) {
    if (x + i < width) row[x + i] = cells.lane[i];
  }
}
