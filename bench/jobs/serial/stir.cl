#define SLOTS 5888  // 46 KiB, so a GPU's multiprocessor holds only a few work-items

kernel void stir(global const uchar* text, global const uint2* text_spans, global ulong* hash,
                 uint rounds, uint count) {
  local ulong table[SLOTS];
  size_t line = get_global_id(0);
  if (line >= count) return;

  ulong one = 1;
  for (uint i = 0; i < text_spans[line].y; i++) one = one * 31 + text[text_spans[line].x + i];
  for (uint slot = 0; slot < SLOTS; slot++) table[slot] = one + slot;
  // Two chains, which a CPU core overlaps and a GPU's work-item takes in turn.
  ulong other = ~one;
  for (uint round = 0; round < rounds; round++) {
    uint slot = (uint)(one >> 32) % SLOTS;
    uint other_slot = (uint)(other >> 32) % SLOTS;
    one = (one + table[slot]) * 0x9e3779b97f4a7c15UL;
    other = (other + table[other_slot]) * 0x9e3779b97f4a7c15UL;
    table[slot] = one += one % ((one >> 20) | 1);
    table[other_slot] = other += other % ((other >> 20) | 1);
  }
  hash[line] = one ^ other;
}
