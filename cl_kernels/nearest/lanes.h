// One value for each entry of a tile. A CPU holds them in the LANES of a vector, and a GPU spreads
// them over a TEAM of work-items, so the same code serves both.

#define INLINE static inline __attribute__((always_inline))

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

#if LANES == 1
typedef ulong Lanes;
typedef ushort CountLanes;
#define LOAD_LANES(pointer) (*(pointer))
#define WIDEN(lanes) ((ulong)(lanes))
#else
typedef JOIN(ulong, LANES) Lanes;
typedef JOIN(ushort, LANES) CountLanes;
#define LOAD_LANES(pointer) JOIN(vload, LANES)(0, pointer)
#define WIDEN(lanes) JOIN(convert_ulong, LANES)(lanes)
#endif

/// The least value of the whole tile. All of the team must call it. `shared` holds TEAM values.
INLINE ulong tile_min(Lanes values, local ulong* shared) {
  const union {
    Lanes all;
    ulong each[LANES];
  } lanes = {values};
  ulong least = lanes.each[0];
#pragma unroll
  for (uint i = 1; i < LANES; i++) least = min(least, lanes.each[i]);
#if TEAM > 1
  const uint member = get_local_id(0);
#pragma unroll
  for (uint stride = 1; stride < TEAM; stride *= 2) {
    shared[member] = least;
    barrier(CLK_LOCAL_MEM_FENCE);
    least = min(least, shared[member ^ stride]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#endif
  return least;
}
