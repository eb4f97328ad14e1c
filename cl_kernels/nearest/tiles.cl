// Set-up: sorts the entries by length, cuts them into tiles and writes each tile's bit masks.
//
// A tile's masks have the shape [row][word][entry]. Bit b of word w is set if the entry's character
// number w * WORD_BITS + b has that row. Entries are innermost, so one load serves a whole tile.

#define TILE (TEAM * LANES)

// The top bit of each word is left free to catch a carry: vector units have no carry flag.
#define WORD_BITS 63
#define WORD_MASK ((1UL << WORD_BITS) - 1)
#define WORDS_FOR(length) (((length) + WORD_BITS - 1) / WORD_BITS)

typedef struct {
  uint shortest;
  uint longest;
  uint words_before;  // in all earlier tiles
  uint words;
} Tile;

static inline Tile load_tile(global const uint4* tiles, uint index) {
  const uint4 stored = tiles[index];
  const Tile tile = {stored.x, stored.y, stored.z, stored.w};
  return tile;
}

static inline ulong first_mask(Tile tile, Fold fold) {
  return (ulong)tile.words_before * fold.rows * TILE;
}

// `row_counts` says how many bits each entry has set in each of the low rows. Its shape is
// [block][row][slot], so that neighbouring tiles share cache lines.
#define BLOCK_SLOTS 64

static inline size_t first_count(uint slot) {
  return (size_t)(slot / BLOCK_SLOTS) * LOW_ROWS * BLOCK_SLOTS + slot % BLOCK_SLOTS;
}

/// Gathers the alphabet and its sample, and gives each entry its length and a place among the
/// entries of that length.
kernel void survey_entries(global const uchar* entries, global const uint2* entries_spans,
                           uint entries_count, global uint* code_bits, global uint* highest_code,
                           global uint* tallies, global uint* length_slots,
                           global uint2* entry_places) {
  const size_t i = get_global_id(0);
  if (i >= entries_count) return;
  const Text entry = text_line(entries, entries_spans, i);
  atomic_max(highest_code, add_to_alphabet(code_bits, entry));
  add_to_sample(tallies, entry, i);
  uint size = 0;
  for (Text rest = entry; rest.size > 0; size++) text_next_char(&rest);
  entry_places[i] = (uint2)(size, atomic_inc(&length_slots[size]));
}

/// Turns the number of entries of each length into their first slot, and lays the tiles out.
kernel void plan_tiles(uint entries_longest, global const uint* code_bits,
                       global const uint* highest_code, global uint* code_ranks, global uint2* fold,
                       global uint* length_slots, global uint4* tiles, global uint* tile_total,
                       global ulong* mask_total) {
  const Fold chosen = rank_alphabet(code_bits, code_ranks, *highest_code);
  *fold = (uint2)(chosen.rows, chosen.base);

  Tile tile = {0, 0, 0, 0};
  uint slot = 0;
  for (uint size = 1; size <= entries_longest; size++) {
    const uint end = slot + length_slots[size];
    length_slots[size] = slot;
    while (slot < end) {
      const uint index = slot / TILE;
      if (slot % TILE == 0) {
        tile.shortest = size;
        tile.words_before += tile.words;
      }
      tile.longest = size;
      tile.words = WORDS_FOR(size);
      tiles[index] = (uint4)(tile.shortest, tile.longest, tile.words_before, tile.words);
      slot = min(end, (index + 1) * TILE);
    }
  }
  *tile_total = (slot + TILE - 1) / TILE;
  *mask_total = (ulong)(tile.words_before + tile.words) * chosen.rows * TILE;
}

kernel void fill_tiles(global const uchar* entries, global const uint2* entries_spans,
                       uint entries_count, global const uint* code_bits,
                       global const uint* code_ranks, global const uint2* fold,
                       global const uint* tallies, global const uint2* entry_places,
                       global const uint* length_slots, global const uint4* tiles,
                       global ulong* masks, global ushort* row_counts, global uint* slot_lengths,
                       global uint* slot_entries, global uint* slot_rares) {
  const size_t i = get_global_id(0);
  if (i >= entries_count || entry_places[i].x == 0) return;
  const uint size = entry_places[i].x;
  const uint slot = length_slots[size] + entry_places[i].y;
  slot_lengths[slot] = size;
  slot_entries[slot] = (uint)i + 1;

  const Alphabet alphabet = {code_bits, code_ranks, load_fold(fold)};
  const Tile tile = load_tile(tiles, slot / TILE);
  const uint row_size = tile.words * TILE;
  global ulong* own = masks + first_mask(tile, alphabet.fold) + slot % TILE;
  global ushort* own_counts = row_counts + first_count(slot);
  Text rest = text_line(entries, entries_spans, i);
  for (uint at = 0; at < size; at++) {
    const uint code = next_code(&rest);
    slot_rares[slot] += is_rare(tallies, code);
    const uchar4 symbol = symbol_of(alphabet, code);
    global ulong* word = own + at / WORD_BITS * TILE;
    const ulong bit = 1UL << at % WORD_BITS;
    word[symbol.x * row_size] |= bit;
    own_counts[symbol.x * BLOCK_SLOTS]++;
    if (alphabet.fold.base != 0) {
      word[middle_row(symbol) * row_size] |= bit;
      word[high_row(symbol, alphabet.fold) * row_size] |= bit;
    }
  }
}
