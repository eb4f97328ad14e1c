// Finds each line's k closest entries, while computing few distances. For lengths n and m, with s
// characters in common and a longest common subsequence of c,
//
//     |n - m|  <=  max(n, m) - s  <=  max(n, m) - c  <=  distance
//
// and each costs several times more than the one before. The search always moves the tile with the
// least bound one step to the right, and ends when no bound is below the k-th least distance.

// A score holds a distance above an entry's number, so the least score also settles ties.
#define SCORE(distance, entry) ((distance) << 32 | (entry))
#define DISTANCE_OF(score) ((uint)((score) >> 32))

typedef struct {
  Line line;
  Fold fold;
  global const uint4* tiles;
  global const ulong* masks;
  global const ushort* row_counts;
  global const uint* slot_lengths;
  global const uint* slot_entries;
  global const uint* slot_rares;
  local ulong* shared;
  /// The number of an entry to pass over.
  ulong skipped;
  uint k;
  /// The k least scores so far, in order, and the last of them.
  ulong* found;
  ulong to_beat;
} Search;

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
INLINE uint length_gap(const Search* search, uint index) {
  const Tile tile = load_tile(search->tiles, index);
  return abs_diff(search->line.size, clamp(search->line.size, tile.shortest, tile.longest));
}

/// This work-item's part of a tile, from a buffer with one value for each slot.
INLINE Lanes own_slots(global const uint* slots, uint index) {
  return WIDEN(LOAD_LANES(slots + index * TILE + get_local_id(0) * LANES));
}

static inline Masks own_masks(const Search* search, uint index) {
  const Tile tile = load_tile(search->tiles, index);
  global const Lanes* first = (global const Lanes*)(search->masks + first_mask(tile, search->fold));
  // A longer entry cannot win, so its last words need not be compared.
  const uint reach = min(tile.longest, add_sat(search->line.size, DISTANCE_OF(search->to_beat)));
  const Masks masks = {first + get_local_id(0), tile.words * TILE * (uint)sizeof(ulong),
                       WORDS_FOR(reach), search->fold};
  return masks;
}

INLINE Lanes scores_of(const Search* search, uint index, Lanes distances) {
  const Lanes entries = own_slots(search->slot_entries, index);
  const Lanes scores = SCORE(distances, entries);
  return SKIP_SAME_LINE ? (entries == search->skipped ? (Lanes)ULONG_MAX : scores) : scores;
}

/// The least score that the tile allows, if its entries match so many characters of the outline.
INLINE ulong bound_from(const Search* search, uint index, Lanes matches) {
  const Lanes size = search->line.size;
  const Lanes lengths = own_slots(search->slot_lengths, index);
  // Any rare character of an entry might match one that the outline leaves out.
  matches += min(own_slots(search->slot_rares, index), size - search->line.outline_size);
  const Lanes distances = max(size, lengths) - min(matches, min(size, lengths));
  return tile_min(scores_of(search, index, distances), search->shared);
}

INLINE ulong unordered_bound(const Search* search, uint index) {
  global const ushort* counts =
      search->row_counts + first_count(index * TILE + get_local_id(0) * LANES);
  return bound_from(search, index, shared_count(search->line, counts));
}

INLINE ulong ordered_bound(const Search* search, uint index) {
  return bound_from(search, index, common_length(search->line, own_masks(search, index)));
}

/// The score must be less than `to_beat`.
INLINE void keep_score(Search* search, ulong score) {
  uint at = search->k - 1;
  for (; at > 0 && score < search->found[at - 1]; at--) search->found[at] = search->found[at - 1];
  search->found[at] = score;
  search->to_beat = search->found[search->k - 1];
}

/// Computes the tile's distances, and keeps those that are among the k least.
INLINE void measure_tile(Search* search, uint index) {
  const Lanes lengths = own_slots(search->slot_lengths, index);
  const Lanes distances = edit_distance(search->line, own_masks(search, index), lengths);
  Lanes scores = scores_of(search, index, distances);
  for (uint kept = 0; kept < search->k; kept++) {
    const ulong least = tile_min(scores, search->shared);
    if (least >= search->to_beat) break;
    keep_score(search, least);
    scores = scores == least ? (Lanes)ULONG_MAX : scores;
  }
}

INLINE void search_tiles(Search* search, uint tile_total) {
  Lead queue[QUEUE_CAPACITY];
  uint queued = 0;
  // The tiles from `below` up to `above` have been looked at. They spread from the line's length.
  uint below = tiles_up_to(search->tiles, tile_total, search->line.size);
  uint above = below;
  while (true) {
    if (queued > 0 && queue[0].bound >= search->to_beat) queued = 0;
    const uint gap_below = below > 0 ? length_gap(search, below - 1) : UINT_MAX;
    const uint gap_above = above < tile_total ? length_gap(search, above) : UINT_MAX;
    const ulong rival = queued > 0 ? queue[0].bound : search->to_beat;

    Lead lead;
    if (min(gap_below, gap_above) <= DISTANCE_OF(rival) && queued < QUEUE_CAPACITY) {
      lead.tile = gap_below <= gap_above ? --below : above++;
      lead.bound = unordered_bound(search, lead.tile);
      lead.is_ordered = false;
    } else if (queued > 0) {
      lead = queue[0];
      pop_lead(queue, &queued);
      if (lead.is_ordered) {
        measure_tile(search, lead.tile);
        continue;
      }
      lead.bound = ordered_bound(search, lead.tile);
      lead.is_ordered = true;
    } else {
      return;
    }
    if (lead.bound < search->to_beat) push_lead(queue, &queued, lead);
  }
}

/// One work-group for each line. Its work-items all take the same path.
kernel __attribute__((reqd_work_group_size(TEAM, 1, 1))) void find_nearest(
    global const uint2* text_spans, global const uchar4* symbols, global const uint* outlines,
    global const ushort8* histograms, global const uint4* line_sizes, global const uint2* fold,
    global const uint4* tiles, global const uint* tile_total, global const ulong* masks,
    global const ushort* row_counts, global const uint* slot_lengths,
    global const uint* slot_entries, global const uint* slot_rares,
    global const uint2* entry_places,
#if SKIP_SAME_LINE
    ulong first,  // only here, since it has the host count the lines ahead of the devices
#endif
    uint k, global uint* closest, global uint* distance, global uint* longer) {
  local ulong shared[TEAM];
  const size_t i = get_group_id(0);
  const Line line = load_line(text_spans, symbols, outlines, histograms, line_sizes, i);
  if (MAX_K == 1) k = 1;  // lets the compiler drop the loops over `found`
#if SKIP_SAME_LINE
  const ulong skipped = first + i + 1;
#else
  const ulong skipped = 0;
#endif

  // The tiles up to `enough` hold k entries, if the list does, and each scores less than `none`.
  const uint enough = min((k - 1 + SKIP_SAME_LINE) / TILE, *tile_total - 1);
  const Tile last = load_tile(tiles, enough);
  const uint longest = MAX_K + SKIP_SAME_LINE == 1 ? last.shortest : last.longest;
  const ulong none = SCORE((ulong)max(line.size, longest), UINT_MAX);
  ulong found[MAX_K];
  for (uint rank = 0; rank < k; rank++) found[rank] = none;
  Search search = {line,       load_fold(fold), tiles,   masks, row_counts, slot_lengths, slot_entries,
                   slot_rares, shared,          skipped, k,     found,      none};
  search_tiles(&search, *tile_total);

  if (get_local_id(0) != 0) return;
  for (uint rank = 0; rank < k; rank++) {
    const bool is_found = found[rank] != none;
    const uint entry = (uint)found[rank];
    closest[i * k + rank] = is_found ? entry : 0;
    distance[i * k + rank] = is_found ? DISTANCE_OF(found[rank]) : UINT_MAX;
    longer[i * k + rank] = is_found ? max(line.size, entry_places[entry - 1].x) : line.size;
  }
}
