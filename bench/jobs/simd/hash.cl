// Rounds of a 32-bit mixer, each of which needs the last.
kernel void hash(global const uint* keys, global uint* out, int rounds) {
  size_t i = get_global_id(0);
  uint h = keys[i];
  for (int k = 0; k < rounds; k++) {
    h = (h ^ (h >> 16)) * 0x7feb352du;
    h = (h ^ (h >> 15)) + k;
  }
  out[i] = h;
}
