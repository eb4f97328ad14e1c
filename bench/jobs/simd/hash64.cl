// Rounds of SplitMix64, whose products need all 64 bits.
kernel void hash64(global const ulong* keys, global ulong* out, int rounds) {
  size_t i = get_global_id(0);
  ulong h = keys[i];
  for (int k = 0; k < rounds; k++) {
    h += 0x9e3779b97f4a7c15ul;
    h = (h ^ (h >> 30)) * 0xbf58476d1ce4e5b9ul;
    h = (h ^ (h >> 27)) * 0x94d049bb133111ebul;
    h ^= h >> 31;
  }
  out[i] = h;
}
