// Three ways to compare one line with every entry of a tile. The last two keep a column of the
// usual dynamic programming table as bits, one for each character of the entry, and move it along
// the line.

#include "lanes.h"

#define MAX_WORDS WORDS_FOR(MAX_LENGTH)

// Runs a statement for each `w` below `words`. Where `words` is a constant of up to 3, no loop is
// left and the column stays in registers. PoCL unrolls only what it is told to.
#define FOR_EACH_WORD(statement)                   \
  _Pragma("unroll") for (uint w = 0; w < 3; w++) { \
    if (w < words) statement;                      \
  }                                                \
  _Pragma("unroll 1") for (uint w = 3; w < words; w++) statement

/// How many characters each entry shares with the line's outline, in any order.
INLINE Lanes shared_count(Line line, global const ushort* row_counts) {
  CountLanes count = 0;
  for (uint at = 0; at < line.histogram_size; at += 4) {
    global const Bar* bars = line.histogram + at;
#pragma unroll
    for (uint i = 0; i < 4; i++) {
      count +=
          min(*(global const CountLanes*)(row_counts + bars[i].row), (CountLanes)bars[i].count);
    }
  }
  return WIDEN(count);
}

/// This work-item's part of a tile's masks.
typedef struct {
  global const Lanes* first;
  uint row_bytes;
  uint words;
  Fold fold;
} Masks;

INLINE Lanes mask_at(Masks masks, uint row, uint word) {
  global const uchar* start = (global const uchar*)masks.first + (size_t)row * masks.row_bytes;
  return ((global const Lanes*)start)[word * TEAM];
}

/// Where the entries hold exactly this symbol.
INLINE Lanes exact_mask(Masks masks, uchar4 symbol, uint word) {
  const Lanes low = mask_at(masks, symbol.x, word);
  if (masks.fold.base == 0) return low;
  return low & mask_at(masks, middle_row(symbol), word) &
         mask_at(masks, high_row(symbol, masks.fold), word);
}

/// `matched` marks the cells that are one more than the cell above.
INLINE void advance_common(Lanes* matched, Lanes* borrow, Lanes equal) {
  const Lanes difference = *matched - (equal & ~*matched) - *borrow;
  *matched = difference & (*matched | equal);
  *borrow = difference >> WORD_BITS;
}

/// The length of the longest subsequence common to each entry and the line's outline (Hyyro, 2004),
/// at a third of the cost of a distance. A folded alphabet overstates it.
INLINE Lanes common_length_in(uint words, Line line, Masks masks) {
  Lanes matched[MAX_WORDS];
  FOR_EACH_WORD(matched[w] = 0);
  uint next = line.outline[0];  // loaded one round ahead, so that a GPU need not wait for it
  for (uint at = 0; at < (line.outline_size + 3) / 4; at++) {
    const uint four = next;
    next = line.outline[at + 1];
#pragma unroll
    for (uint shift = 0; shift < 32; shift += 8) {
      const uint row = four >> shift & 0xff;
      Lanes borrow = 0;
      FOR_EACH_WORD(advance_common(&matched[w], &borrow, mask_at(masks, row, w)));
    }
  }
  Lanes common = 0;
  FOR_EACH_WORD(common += popcount(matched[w]));
  return common;
}

/// Marks the cells that are one more, and one less, than the cell above.
typedef struct {
  Lanes more;
  Lanes less;
} Down;

/// The same for the cell to the left. Negating the first saves three operations a word.
typedef struct {
  Lanes not_more;
  Lanes less;
} Across;

/// `carry` hands the step across at the end of one word on to the next.
INLINE void advance_distance(Down* down, Across* carry, Lanes equal) {
  equal |= carry->less;
  const Lanes as_diagonal = (((equal & down->more) + down->more) ^ down->more) | equal | down->less;
  const Across across = {(~down->less & (as_diagonal | down->more)) << 1 | carry->not_more,
                         (as_diagonal & down->more) << 1 | carry->less};
  carry->not_more = across.not_more >> WORD_BITS;
  carry->less = across.less >> WORD_BITS;
  down->more = across.less | (~as_diagonal & across.not_more);
  down->less = as_diagonal & ~across.not_more;
}

/// The sum of a word's steps, over as many of the `remaining` characters as it holds.
INLINE Lanes sum_steps(const Down* down, Lanes* remaining) {
  const Lanes held = min(*remaining, (Lanes)WORD_BITS);
  const Lanes used = ((Lanes)1 << held) - 1;
  *remaining -= held;
  return popcount(down->more & used) - popcount(down->less & used);
}

/// Levenshtein distance (Myers, 1999). Characters past `words` count as insertions.
INLINE Lanes edit_distance_in(uint words, Line line, Masks masks, Lanes lengths) {
  Down column[MAX_WORDS];
  FOR_EACH_WORD((column[w].more = WORD_MASK, column[w].less = 0));
  for (uint at = 0; at < line.size; at++) {
    const uchar4 symbol = line.symbols[at];
    Across carry = {(Lanes)0, (Lanes)0};
    FOR_EACH_WORD(advance_distance(&column[w], &carry, exact_mask(masks, symbol, w)));
  }
  Lanes cell = line.size;
  FOR_EACH_WORD(cell += sum_steps(&column[w], &lengths));
  return cell + lengths;
}

INLINE Lanes common_length(Line line, Masks masks) {
  const uint words = masks.words;
  if (words == 1) return common_length_in(1, line, masks);
  if (words == 2) return common_length_in(2, line, masks);
  if (words == 3) return common_length_in(3, line, masks);
  return common_length_in(words, line, masks);
}

INLINE Lanes edit_distance(Line line, Masks masks, Lanes lengths) {
  const uint words = masks.words;
  if (words == 1 && masks.fold.base == 0) return edit_distance_in(1, line, masks, lengths);
  if (words == 2 && masks.fold.base == 0) return edit_distance_in(2, line, masks, lengths);
  if (words == 3 && masks.fold.base == 0) return edit_distance_in(3, line, masks, lengths);
  return edit_distance_in(words, line, masks, lengths);
}
