// Compares one line with every entry of a tile. Both algorithms keep a column of the usual dynamic
// programming table as bits, one for each character of the entry, and move it along the line.

#include "lanes.h"

#define MAX_WORDS WORDS_FOR(MAX_LENGTH)

// Called with a constant number of words, such a function keeps its column in registers.
#define SPECIALIZED static inline __attribute__((always_inline))

typedef struct {
  global const uchar4* symbols;
  uint size;
} Line;

/// This work-item's part of a tile's masks.
typedef struct {
  global const Lanes* first;
  uint row_size;
} Masks;

SPECIALIZED global const Lanes* mask_row(Masks masks, uint row) {
  return masks.first + (size_t)row * masks.row_size;
}

/// The length of the longest common subsequence (Hyyrö, 2004), at a third of the cost of a
/// distance. It reads the lowest digit of each symbol only, so a folded alphabet overstates it.
SPECIALIZED Lanes common_length_in(uint words, Line line, Masks masks) {
  Lanes unmatched[MAX_WORDS];
  for (uint w = 0; w < words; w++) unmatched[w] = WORD_MASK;
#pragma unroll 4
  for (uint at = 0; at < line.size; at++) {
    global const Lanes* row = mask_row(masks, line.symbols[at].x);
    Lanes carry = 0;
    for (uint w = 0; w < words; w++) {
      const Lanes equal = row[w * TEAM];
      const Lanes sum = unmatched[w] + (unmatched[w] & equal) + carry;
      carry = sum >> WORD_BITS;
      unmatched[w] = (sum | (unmatched[w] & ~equal)) & (w + 1 < words ? WORD_MASK : ULONG_MAX);
    }
  }
  Lanes common = 0;
  for (uint w = 0; w < words; w++) common += popcount(~unmatched[w] & WORD_MASK);
  return common;
}

/// Levenshtein distance (Myers, 1999). `up` and `down` mark the cells that are one more, or one
/// less, than the cell above; `gain` and `loss` do so for the cell to the left.
SPECIALIZED Lanes edit_distance_in(uint words, Fold fold, Line line, Masks masks, Lanes lengths) {
  Lanes up[MAX_WORDS];
  Lanes down[MAX_WORDS];
  for (uint w = 0; w < words; w++) {
    up[w] = WORD_MASK;
    down[w] = 0;
  }
  for (uint at = 0; at < line.size; at++) {
    global const Lanes* row = mask_row(masks, line.symbols[at].x);
    Lanes gain_in = 1;
    Lanes loss_in = 0;
    for (uint w = 0; w < words; w++) {
      Lanes equal = row[w * TEAM];
      if (fold.base != 0) {
        equal &= mask_row(masks, middle_row(line.symbols[at]))[w * TEAM];
        equal &= mask_row(masks, high_row(line.symbols[at], fold))[w * TEAM];
      }
      equal |= loss_in;
      const Lanes same_as_diagonal = (((equal & up[w]) + up[w]) ^ up[w]) | equal | down[w];
      const Lanes gain = (down[w] | ~(same_as_diagonal | up[w])) << 1 | gain_in;
      const Lanes loss = (same_as_diagonal & up[w]) << 1 | loss_in;
      gain_in = gain >> WORD_BITS;
      loss_in = loss >> WORD_BITS;
      up[w] = loss | ~(same_as_diagonal | gain);
      down[w] = gain & same_as_diagonal;
    }
  }
  // The last column starts at the line's length. Characters past `words` count as insertions.
  Lanes result = line.size;
  for (uint w = 0; w < words; w++) {
    const Lanes bits = min(lengths, (Lanes)WORD_BITS);
    const Lanes used = ((Lanes)1 << bits) - 1;
    result += popcount(up[w] & used) - popcount(down[w] & used);
    lengths -= bits;
  }
  return result + lengths;
}

SPECIALIZED Lanes common_length(uint words, Line line, Masks masks) {
  if (words == 1) return common_length_in(1, line, masks);
  if (words == 2) return common_length_in(2, line, masks);
  if (words == 3) return common_length_in(3, line, masks);
  return common_length_in(words, line, masks);
}

SPECIALIZED Lanes edit_distance(uint words, Fold fold, Line line, Masks masks, Lanes lengths) {
  if (fold.base == 0 && words == 1) return edit_distance_in(1, fold, line, masks, lengths);
  if (fold.base == 0 && words == 2) return edit_distance_in(2, fold, line, masks, lengths);
  return edit_distance_in(words, fold, line, masks, lengths);
}
