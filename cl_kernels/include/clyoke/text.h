// What OpenCL C lacks for lines of text. Nothing here reads outside the Text that it is given.
#ifndef CLYOKE_TEXT_H
#define CLYOKE_TEXT_H

/// A view of bytes in a buffer. It has no terminator and may hold NUL.
typedef struct {
  global const uchar* data;
  uint size;
} Text;

/// Line `i` of a buffer of lines, without its line end.
static inline Text text_line(global const uchar* bytes, global const uint2* spans, size_t i) {
  const Text line = {bytes + spans[i].x, spans[i].y};
  return line;
}

/// The bytes from `begin` up to `end`. Both are clipped to the text.
static inline Text text_slice(Text text, uint begin, uint end) {
  end = min(end, text.size);
  begin = min(begin, end);
  const Text slice = {text.data + begin, end - begin};
  return slice;
}

static inline Text text_from(Text text, uint begin) {
  return text_slice(text, begin, text.size);
}

static inline bool text_is_digit(uchar byte) {
  return byte >= '0' && byte <= '9';
}

static inline bool text_is_blank(uchar byte) {
  return byte == ' ' || byte == '\t';
}

/// Without the spaces and tabs at either end.
static inline Text text_trim(Text text) {
  while (text.size > 0 && text_is_blank(text.data[0])) text = text_from(text, 1);
  while (text.size > 0 && text_is_blank(text.data[text.size - 1])) text.size--;
  return text;
}

static inline uint text_literal_size(constant char* literal) {
  uint size = 0;
  while (literal[size] != 0) size++;
  return size;
}

static inline bool text_starts_with(Text text, constant char* literal) {
  for (uint i = 0; literal[i] != 0; i++) {
    if (i == text.size || text.data[i] != (uchar)literal[i]) return false;
  }
  return true;
}

static inline bool text_is(Text text, constant char* literal) {
  return text.size == text_literal_size(literal) && text_starts_with(text, literal);
}

static inline bool text_equal(Text a, Text b) {
  if (a.size != b.size) return false;
  for (uint i = 0; i < a.size; i++) {
    if (a.data[i] != b.data[i]) return false;
  }
  return true;
}

// Where `first` first occurs with `last` standing `gap` bytes after it.
static inline uint clyoke_find_pair(Text text, uchar first, uchar last, uint gap) {
  const uint places = text.size - min(gap, text.size);
#if defined(CLYOKE_CPU) && defined(__ENDIAN_LITTLE__)
  // Sixteen places at a time, of which the last may overlap. A GPU is better off with the plain loop.
  if (places >= 16) {
    for (uint next = 0; next < places; next += 16) {
      const uint at = min(next, places - 16);
      const ulong2 hits = as_ulong2((vload16(0, text.data + at) == (uchar16)first) &
                                    (vload16(0, text.data + at + gap) == (uchar16)last));
      const ulong earlier = hits.x != 0 ? hits.x : hits.y;
      if (earlier != 0) return at + (hits.x != 0 ? 0 : 8) + popcount(~earlier & (earlier - 1)) / 8;
    }
    return text.size;
  }
#endif
  for (uint at = 0; at < places; at++) {
    if (text.data[at] == first && text.data[at + gap] == last) return at;
  }
  return text.size;
}

/// Where `byte` first occurs. Like every search here, it gives `text.size` if there is none.
static inline uint text_find_byte(Text text, uchar byte) {
  return clyoke_find_pair(text, byte, byte, 0);
}

static inline uint text_find(Text text, constant char* literal) {
  const uint size = text_literal_size(literal);
  if (size == 0) return 0;
  for (uint at = 0;; at++) {
    at += clyoke_find_pair(text_from(text, at), literal[0], literal[size - 1], size - 1);
    if (at == text.size || text_starts_with(text_from(text, at), literal)) return at;
  }
}

/// The same for a needle in a buffer, such as a line of a table.
static inline uint text_find_text(Text text, Text needle) {
  if (needle.size == 0) return 0;
  const uint gap = needle.size - 1;
  for (uint at = 0;; at++) {
    at += clyoke_find_pair(text_from(text, at), needle.data[0], needle.data[gap], gap);
    if (at == text.size || text_equal(text_slice(text, at, at + needle.size), needle)) return at;
  }
}

/// What follows the first `literal`; empty if there is none.
static inline Text text_after(Text text, constant char* literal) {
  return text_from(text, text_find(text, literal) + text_literal_size(literal));
}

/// Takes the bytes before the next `separator`, and the separator, off the front of `rest`.
static inline Text text_next_field(Text* rest, uchar separator) {
  const Text field = text_slice(*rest, 0, text_find_byte(*rest, separator));
  *rest = text_from(*rest, field.size + 1);
  return field;
}

/// Field `index`, from 0; empty if there are too few.
static inline Text text_field(Text text, uchar separator, uint index) {
  for (uint i = 0; i < index && text.size > 0; i++) text_next_field(&text, separator);
  return text_next_field(&text, separator);
}

/// Takes the next run of bytes other than spaces and tabs off `rest`; empty if there is none.
static inline Text text_next_word(Text* rest) {
  uint begin = 0;
  while (begin < rest->size && text_is_blank(rest->data[begin])) begin++;
  uint end = begin;
  while (end < rest->size && !text_is_blank(rest->data[end])) end++;
  const Text word = text_slice(*rest, begin, end);
  *rest = text_from(*rest, end);
  return word;
}

/// 64-bit FNV-1a.
static inline ulong text_hash(Text text) {
  ulong hash = 0xcbf29ce484222325UL;
  for (uint i = 0; i < text.size; i++) hash = (hash ^ text.data[i]) * 0x100000001b3UL;
  return hash;
}

/// A byte that is no part of valid UTF-8 decodes to this plus its value, which no character does.
#define TEXT_INVALID_BYTE 0xdc00u

/// Takes one UTF-8 character off `rest`, which must not be empty, and gives its code point.
static inline uint text_next_char(Text* rest) {
  const uint lead = rest->data[0];
  uint code = lead;
  uint size = 1;
  if (lead >= 0x80) {
    size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    code = lead & (0x7fu >> size);
    uint seen = 1;
    for (; seen < min(size, rest->size) && (rest->data[seen] & 0xc0) == 0x80; seen++) {
      code = code << 6 | (rest->data[seen] & 0x3fu);
    }
    const uint lowest = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
    const bool is_character = code >= lowest && code <= 0x10ffff && code >> 11 != 0xd800 >> 11;
    if (lead < 0xc0 || lead >= 0xf8 || seen < size || !is_character) {
      code = TEXT_INVALID_BYTE + lead;
      size = 1;
    }
  }
  rest->data += size;
  rest->size -= size;
  return code;
}

#include <clyoke/text_numbers.h>

#endif
