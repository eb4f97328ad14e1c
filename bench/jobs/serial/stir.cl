#define SLOTS 5888  // 46 KiB, so a GPU's multiprocessor holds only a few work-items

kernel void stir(global const uchar* text, global const uint2* text_spans, global ulong* hash,
                 uint rounds, uint count) {
  local ulong table[SLOTS];
  size_t line = get_global_id(0);
  if (line >= count) return;

  ulong state = 1;
  for (uint i = 0; i < text_spans[line].y; i++) state = state * 31 + text[text_spans[line].x + i];
  for (uint slot = 0; slot < SLOTS; slot++) table[slot] = state + slot;
  for (uint round = 0; round < rounds; round++) {
    uint slot = (uint)(state >> 32) % SLOTS;
    state = (state + table[slot]) * 0x9e3779b97f4a7c15UL;
    table[slot] = state += state % ((state >> 20) | 1);
  }
  hash[line] = state;
}
