// The FNV-1a hash of each line.
kernel void fnv(global const uchar* text, global const uint* starts, global uint* out) {
  size_t i = get_global_id(0);
  uint end = starts[i + 1];
  uint h = 2166136261u;
  for (uint at = starts[i]; at < end; at++) h = (h ^ text[at]) * 16777619u;
  out[i] = h;
}
