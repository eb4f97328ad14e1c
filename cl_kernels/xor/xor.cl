// y = x ^ key, with the key repeating along the whole file.

#define PASTE(a, b) a##b
#define VECTOR_OF(type, lanes) PASTE(type, lanes)

// An ordinary store makes a CPU read the output's old contents into its cache first. Its own
// prefetching stops at the end of each page.
#if BYPASS_CACHE && defined(__x86_64__)
#define STORE(value, address) __builtin_nontemporal_store(value, address)
#define PREFETCH(address) __builtin_prefetch((const void*)((size_t)(address) + 4096), 0, 2)
#else
#define STORE(value, address) (*(address) = (value))
#define PREFETCH(address)
#endif

typedef VECTOR_OF(uint, LANES) Vector;

// A vector that may start at any byte.
typedef struct __attribute__((packed)) {
  Vector value;
} Unaligned;

// Continues the key for one vector past its end, so that one load fetches a vector's worth of it
// from any position. That makes every key length equally fast.
kernel void repeat_key(global const uchar* key, global uchar* pattern, uint period) {
  const size_t i = get_global_id(0);
  if (i < period + sizeof(Vector)) pattern[i] = key[i % period];
}

// Each work-item takes SPAN bytes: one vector on a GPU, where neighbours should read neighbouring
// addresses, and a long run on a CPU, which prefetches along it.
kernel void apply_key(global const uchar* x, global const uchar* pattern, global uchar* y,
                      uint period, ulong first, ulong count) {
  size_t i = get_global_id(0) * SPAN;
  const size_t end = min((ulong)i + SPAN, count);

  // `first` is the chunk's place in the file, so the key carries on from the chunk before.
  size_t phase = (first + i) % period;
  const uint advance = (uint)sizeof(Vector) % period;

  for (; i + sizeof(Vector) <= end; i += sizeof(Vector)) {
    PREFETCH(x + i);
    const Vector mask = ((global const Unaligned*)(pattern + phase))->value;
    STORE(*(global const Vector*)(x + i) ^ mask, (global Vector*)(y + i));
    phase += advance;
    if (phase >= period) phase -= period;
  }
  for (; i < end; i++) y[i] = x[i] ^ pattern[phase++];
}
