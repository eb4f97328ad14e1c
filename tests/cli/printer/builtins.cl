// Each work-item fills words of `out` with extensions of Clang that older drivers lack.
#define PUT(value) *row++ = (uint)(value)

kernel void run(global const uint* in, global uint* out, local uint* scratch) {
  const size_t i = get_global_id(0);
  global uint* row = out + 64 * i;
  const uint a = in[64 * i], b = in[64 * i + 1];
  const int s = a;
  const ushort h = b >> 7;
  PUT(__builtin_bswap32(a) + __builtin_ctz(b | 256) + __builtin_rotateleft32(a, b) +
      __builtin_rotateright16(h, a) + __builtin_popcount(a));
  int sum;
  PUT(__builtin_add_overflow(s, (int)b, &sum) ? ~sum : sum);
  const _BitInt(11) odd = s;
  PUT(odd / 3 + (odd < 0) + (unsigned _BitInt(11))((unsigned _BitInt(11))odd * (unsigned _BitInt(11))b));
}
