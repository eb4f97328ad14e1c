// Decodes each line of a chunk once, into the two forms that the search reads.

typedef struct {
  global const uchar4* symbols;
  uint size;
  /// The lowest digit of each symbol that is not rare, four to a uint. Zeros fill the last uint.
  global const uint* outline;
  uint outline_size;
} Line;

/// Leaves each outline room to be rounded up, and for one more uint that is read but not used.
static inline size_t outline_start(global const uint2* text_spans, size_t i) {
  return text_spans[i].x / 4 + 2 * i;
}

/// A line's symbols start at the same index as its bytes.
kernel void spell_lines(global const uchar* text, global const uint2* text_spans, uint count,
                        global const uint* code_bits, global const uint* code_ranks,
                        global const uint2* fold, global const uint* tallies,
                        global uchar4* symbols, global uint* outlines, global uint2* line_sizes) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const Alphabet alphabet = {code_bits, code_ranks, load_fold(fold)};
  global uchar4* spelled = symbols + text_spans[i].x;
  global uint* outline = outlines + outline_start(text_spans, i);
  uint size = 0;
  uint outline_size = 0;
  uint four = 0;
  for (Text rest = text_line(text, text_spans, i); rest.size > 0;) {
    const uint code = text_next_char(&rest);
    const uchar4 symbol = symbol_of(alphabet, code);
    spelled[size++] = symbol;
    if (is_rare(tallies, code)) continue;
    four |= (uint)symbol.x << outline_size % 4 * 8;
    if (++outline_size % 4 == 0) {
      *outline++ = four;
      four = 0;
    }
  }
  outline[0] = four;
  outline[1] = 0;
  line_sizes[i] = (uint2)(size, outline_size);
}
