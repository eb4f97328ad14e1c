kernel void commas(global const uchar* text, global const uint2* text_spans, global uint* n,
                   uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  uint found = 0;
  for (uint k = 0; k < text_spans[i].y; k++) found += text[text_spans[i].x + k] == ',';
  n[i] = found;
}
