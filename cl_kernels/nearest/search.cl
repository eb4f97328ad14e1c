// Finds each line's closest entry, while computing few distances. For lengths n and m with a
// longest common subsequence of c,
//
//     |n - m|  <=  max(n, m) - c  <=  distance  <=  n + m - 2c
//
// The search moves outwards from the line's own length until the first bound ends it. It takes the
// second bound for a batch of tiles, then the distances in the most promising of them, until no
// other tile of the batch can win.

#define BATCH 64u

// A score holds a distance above an entry's number, so the least score also settles ties.
#define SCORE(distance, entry) ((distance) << 32 | (entry))
#define DISTANCE_OF(score) ((uint)((score) >> 32))

typedef struct {
  Line line;
  Fold fold;
  global const uint4* tiles;
  global const ulong* masks;
  global const uint* slot_lengths;
  global const uint* slot_entries;
  global const uint* slot_rares;
  local ulong* shared;
  /// Some entry scores this or less. Once no other can score less, it is exact.
  ulong best;
} Search;

/// What this work-item needs to compare the line with its part of a tile.
typedef struct {
  Masks masks;
  uint words;
  Lanes lengths;
  Lanes entries;
  Lanes rares;
} Candidates;

static inline Candidates candidates_in(const Search* search, uint index) {
  const Tile tile = load_tile(search->tiles, index);
  const uint member = get_local_id(0);
  const uint slot = index * TILE + member * LANES;
  global const Lanes* masks = (global const Lanes*)(search->masks + first_mask(tile, search->fold));
  // A longer entry cannot win, so its last words need not be compared.
  const uint reach = min(tile.longest, add_sat(search->line.size, DISTANCE_OF(search->best)));
  const Candidates candidates = {
      {masks + member, tile.words * TILE * (uint)sizeof(ulong), search->fold},
      WORDS_FOR(reach),
      WIDEN_LANES(search->slot_lengths + slot),
      WIDEN_LANES(search->slot_entries + slot),
      WIDEN_LANES(search->slot_rares + slot)};
  return candidates;
}

/// How many tiles hold no entry longer than `size`.
static inline uint tiles_up_to(global const uint4* tiles, uint tile_total, uint size) {
  uint low = 0;
  uint high = tile_total;
  while (low < high) {
    const uint middle = (low + high) / 2;
    if (load_tile(tiles, middle).longest <= size) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// No entry of the tile differs less from the line in length.
static inline uint length_gap(const Search* search, uint index) {
  const Tile tile = load_tile(search->tiles, index);
  return abs_diff(search->line.size, clamp(search->line.size, tile.shortest, tile.longest));
}

/// The least score that an entry of the tile might have. It also lowers `best` where it can.
INLINE ulong bound_tile(Search* search, uint index) {
  const Candidates tile = candidates_in(search, index);
  const Lanes size = search->line.size;
  const Lanes longer = max(size, tile.lengths);
  const Lanes shorter = min(size, tile.lengths);
  if (length_gap(search, index) == DISTANCE_OF(search->best)) {
    // At most a tie, which the entries' numbers may already lose.
    const ulong by_length = tile_min(SCORE(longer - shorter, tile.entries), search->shared);
    if (by_length >= search->best) return by_length;
  }
  const Lanes common = common_length(tile.words, search->line, tile.masks);
  if (search->fold.base == 0) {
    const Lanes at_most = size + tile.lengths - (common << 1);
    search->best = min(search->best, tile_min(SCORE(at_most, tile.entries), search->shared));
  }
  // Any rare character of the entry might match one that the outline left out.
  const Lanes unseen = min(tile.rares, (Lanes)(search->line.size - search->line.outline_size));
  return tile_min(SCORE(longer - min(common + unseen, shorter), tile.entries), search->shared);
}

INLINE void measure_tile(Search* search, uint index) {
  const Candidates tile = candidates_in(search, index);
  const Lanes exact = edit_distance(tile.words, search->line, tile.masks, tile.lengths);
  search->best = min(search->best, tile_min(SCORE(exact, tile.entries), search->shared));
}

/// Searches up to `available` tiles from `first`, in a `direction` of 1 or -1. Gives how many tiles
/// are done with: all that are available, if their lengths rule the rest out.
INLINE uint search_batch(Search* search, int first, int direction, uint available) {
  ulong bounds[BATCH];
  int hopefuls[BATCH];
  uint hopeful_count = 0;
  uint done = 0;
  for (int index = first; done < min(available, BATCH); done++, index += direction) {
    if (length_gap(search, index) > DISTANCE_OF(search->best)) {
      done = available;
      break;
    }
    const ulong bound = bound_tile(search, index);
    if (bound < search->best) {
      bounds[hopeful_count] = bound;
      hopefuls[hopeful_count++] = index;
    }
  }
  while (hopeful_count > 0) {
    uint pick = 0;
    for (uint i = 1; i < hopeful_count; i++) pick = bounds[i] < bounds[pick] ? i : pick;
    if (bounds[pick] >= search->best) break;
    measure_tile(search, hopefuls[pick]);
    hopeful_count--;
    bounds[pick] = bounds[hopeful_count];
    hopefuls[pick] = hopefuls[hopeful_count];
  }
  return done;
}

/// One work-group for each line. Its work-items all take the same path.
kernel __attribute__((reqd_work_group_size(TEAM, 1, 1))) void find_nearest(
    global const uint2* text_spans, global const uchar4* symbols, global const uint* outlines,
    global const uint2* line_sizes, global const uint2* fold, global const uint4* tiles,
    global const uint* tile_total, global const ulong* masks, global const uint* slot_lengths,
    global const uint* slot_entries, global const uint* slot_rares, global uint* closest,
    global uint* distance) {
  local ulong shared[TEAM];
  const size_t i = get_group_id(0);
  const Line line = {symbols + text_spans[i].x, line_sizes[i].x,
                     outlines + outline_start(text_spans, i), line_sizes[i].y};
  const ulong to_shortest = max(line.size, load_tile(tiles, 0).shortest);
  Search search = {line,       load_fold(fold), tiles,
                   masks,      slot_lengths,    slot_entries,
                   slot_rares, shared,          SCORE(to_shortest, UINT_MAX)};

  // Batches of shorter and longer entries take turns. The shorter are cheaper, so they go first.
  const uint total = *tile_total;
  uint below = tiles_up_to(tiles, total, line.size);
  uint above = below;
  for (bool shorter = true; below > 0 || above < total; shorter = !shorter) {
    const uint done = search_batch(&search, shorter ? below - 1 : above, shorter ? -1 : 1,
                                   shorter ? below : total - above);
    below -= shorter ? done : 0;
    above += shorter ? 0 : done;
  }
  if (get_local_id(0) == 0) {
    closest[i] = (uint)search.best;
    distance[i] = DISTANCE_OF(search.best);
  }
}
