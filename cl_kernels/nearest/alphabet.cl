// Turns characters into symbols, which pick rows of a table of bit masks.
//
// The characters that the entries use are ranked from 1; any other has rank 0 and matches nothing.
// A small alphabet has one row for each rank. A larger one is folded: a rank is written as three
// digits, each digit has its own rows, and characters are equal where all three rows agree. So
// 20,000 Chinese characters need 154 rows.

#include <clyoke/text.h>

#if IGNORE_CASE
#include <clyoke/case_folding.h>
#endif

#define LOW_ROWS 128u

/// Takes a character off `rest`, and gives the code point that it is compared as.
static inline uint next_code(Text* rest) {
#if IGNORE_CASE
  return fold_case(text_next_char(rest));
#else
  return text_next_char(rest);
#endif
}

/// `rows` is the table's height. `base` is that of the two upper digits, or 0 without folding.
typedef struct {
  uint rows;
  uint base;
} Fold;

typedef struct {
  global const uint* bits;   // one for each code point: whether an entry uses it
  global const uint* ranks;  // for each 32 code points, the rank of the first that is used
  Fold fold;
} Alphabet;

static inline Fold load_fold(global const uint2* stored) {
  const Fold fold = {stored->x, stored->y};
  return fold;
}

// All entries would contend for the few words that hold Latin, Greek or Cyrillic letters, so each
// gathers those privately first.
#define BUSY_WORDS 64

/// Gives the entry's highest code point.
static inline uint add_to_alphabet(global uint* bits, Text entry) {
  uint busy[BUSY_WORDS] = {0};
  uint highest = 0;
  while (entry.size > 0) {
    const uint code = next_code(&entry);
    if (code / 32 < BUSY_WORDS) {
      busy[code / 32] |= 1u << code % 32;
    } else {
      atomic_or(&bits[code / 32], 1u << code % 32);
    }
    highest = max(highest, code);
  }
  for (uint i = 0; i < BUSY_WORDS; i++) {
    if (busy[i] != 0) atomic_or(&bits[i], busy[i]);
  }
  return highest;
}

static inline Fold rank_alphabet(global const uint* bits, global uint* ranks, uint highest_code) {
  uint size = 1;
  for (uint i = 0; i <= highest_code / 32; i++) {
    ranks[i] = size;
    size += popcount(bits[i]);
  }
  Fold fold = {size, 0};
  if (size > LOW_ROWS) {
    while (LOW_ROWS * fold.base * fold.base < size) fold.base++;
    fold.rows = LOW_ROWS + 2 * fold.base;
  }
  return fold;
}

/// The digits of a character's rank, the lowest in x.
static inline uchar4 symbol_of(Alphabet alphabet, uint code) {
  const uint bits = alphabet.bits[code / 32];
  const uint bit = 1u << code % 32;
  const uint rank = bits & bit ? alphabet.ranks[code / 32] + popcount(bits & (bit - 1)) : 0;
  if (rank < LOW_ROWS) return (uchar4)((uchar)rank, 0, 0, 0);
  const uint upper = rank / LOW_ROWS;
  const uint base = alphabet.fold.base;
  return convert_uchar4((uint4)(rank % LOW_ROWS, upper % base, upper / base, 0));
}

static inline uint middle_row(uchar4 symbol) {
  return LOW_ROWS + symbol.y;
}

static inline uint high_row(uchar4 symbol, Fold fold) {
  return LOW_ROWS + fold.base + symbol.z;
}

// Logs are full of characters that the entries hardly use, such as digits, and the search's bounds
// skip those. To find them, set-up tallies a sample of the entries' ASCII characters; the last
// tally is the sample's size. A poor sample costs time, but cannot change a result.
#define ASCII_CODES 128

/// Tallies every eighth character, starting from one that depends on the entry's `number`.
static inline void add_to_sample(global uint* tallies, Text entry, uint number) {
  uint sampled = 0;
  for (uint at = number; entry.size > 0; at++) {
    const uint code = next_code(&entry);
    if (at % 8 != 0) continue;
    if (code < ASCII_CODES) atomic_inc(&tallies[code]);
    sampled++;
  }
  atomic_add(&tallies[ASCII_CODES], sampled);
}

static inline bool is_rare(global const uint* tallies, uint code) {
  return code < ASCII_CODES && tallies[code] < tallies[ASCII_CODES] / 1024;
}
