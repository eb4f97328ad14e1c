// Decodes each line of a chunk once, into the three forms that the search reads.

/// How often a row occurs in a line. `row` is its offset in `row_counts`.
typedef struct __attribute__((aligned(4))) {
  ushort row;
  ushort count;
} Bar;

typedef struct {
  global const uchar4* symbols;
  uint size;
  /// The lowest digit of each symbol that is not rare, four to a uint. Zeros fill the last uint.
  global const uint* outline;
  uint outline_size;
  /// Of the outline. Empty bars make its size a multiple of four.
  global const Bar* histogram;
  uint histogram_size;
} Line;

/// Where a line's outline and histogram start, in groups of four values. It leaves room to round
/// each up, and for one more group of the outline that is read but not used.
static inline size_t outline_start(global const uint2* text_spans, size_t i) {
  return text_spans[i].x / 4 + 2 * i;
}

static inline Line load_line(global const uint2* text_spans, global const uchar4* symbols,
                             global const uint* outlines, global const ushort8* histograms,
                             global const uint4* line_sizes, size_t i) {
  const size_t start = outline_start(text_spans, i);
  Line line;
  line.symbols = symbols + text_spans[i].x;
  line.size = line_sizes[i].x;
  line.outline = outlines + start;
  line.outline_size = line_sizes[i].y;
  line.histogram = (global const Bar*)(histograms + start);
  line.histogram_size = line_sizes[i].z;
  return line;
}

kernel void spell_lines(global const uchar* text, global const uint2* text_spans, uint count,
                        global const uint* code_bits, global const uint* code_ranks,
                        global const uint2* fold, global const uint* tallies,
                        global uchar4* symbols, global uint* outlines, global ushort8* histograms,
                        global uint4* line_sizes) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  const Alphabet alphabet = {code_bits, code_ranks, load_fold(fold)};
  global uchar4* spelled = symbols + text_spans[i].x;
  global uint* outline = outlines + outline_start(text_spans, i);
  uint size = 0;
  uint outline_size = 0;
  uint four = 0;
  uint counts[LOW_ROWS] = {0};
  for (Text rest = text_line(text, text_spans, i); rest.size > 0;) {
    const uint code = next_code(&rest);
    const uchar4 symbol = symbol_of(alphabet, code);
    spelled[size++] = symbol;
    if (is_rare(tallies, code)) continue;
    counts[symbol.x]++;
    four |= (uint)symbol.x << outline_size % 4 * 8;
    if (++outline_size % 4 == 0) {
      *outline++ = four;
      four = 0;
    }
  }
  outline[0] = four;
  outline[1] = 0;

  global Bar* histogram = (global Bar*)(histograms + outline_start(text_spans, i));
  uint histogram_size = 0;
  for (uint row = 0; row < LOW_ROWS; row++) {
    const Bar bar = {(ushort)(row * BLOCK_SLOTS), convert_ushort_sat(counts[row])};
    if (bar.count > 0) histogram[histogram_size++] = bar;
  }
  const Bar empty = {0, 0};
  while (histogram_size % 4 != 0) histogram[histogram_size++] = empty;
  line_sizes[i] = (uint4)(size, outline_size, histogram_size, 0);
}
