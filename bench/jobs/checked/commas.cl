// Scans each line, at places that its span gives.
kernel void commas(global const uchar* text, global const uint2* text_spans, global uint* y) {
  const size_t i = get_global_id(0);
  const uint2 span = text_spans[i];
  uint found = 0;
  for (uint k = 0; k < span.y; k++) found += text[span.x + k] == ',';
  y[i] = found;
}
