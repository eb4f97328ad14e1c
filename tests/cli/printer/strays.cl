// `in` holds positions, which the tests set so that one access leaves its memory.
constant uint table[5] = {1, 2, 3, 4, 5};

kernel void alone(global const uint* in, global uint* out, local uint* scratch) {
  uint own[4] = {0};
  out[0] = in[in[0]];
  own[in[1]] = 1;
  out[1] = table[in[2]] + own[in[3]];
  scratch[(int)in[4]] = 1;
  uint sum = 0;
  for (uint k = 0; k < in[6]; k++) sum += in[in[5] + k];
  out[2] = sum;
  for (int k = in[7]; k > (int)in[8]; k -= 2) out[k] = 7;
  vstore4((uint4)9, 0, out + in[9]);
}

kernel void together(global const uint* in, global uint* out, local uint* scratch) {
  const uint lane = get_local_id(0);
  uint k = in[lane];
  while (in[k] != 7) k += in[k];
  scratch[lane] = 1000 / in[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[lane] = scratch[7 - lane];
}

kernel void totals(global const uint* in, global uint* out, global int* signed_out) {
  const uint value = in[get_global_id(0)];
  atomic_add(out, value);
  atomic_sub(out + 1, value);
  atomic_add(out + 2, value & 1);
  atomic_add(signed_out, (int)value | INT_MIN);
  atomic_sub(signed_out + 1, (int)value);
  atomic_add(signed_out + 2, (int)(value >> 1));
}

typedef struct {
  char step;
  long values[3];
} Settings;

kernel void by_value(global long* out, char small, Settings settings, float4 vector) {
  out[0] = small + settings.step + settings.values[small & 1] + (long)vector.w;
  printf("%v2hld %s?\t%d \"%.1f\"\n", (int2)(small, 4), small < 0 ? "below" : "above", small, vector.x);
}

kernel void last_store(global const uint* in, global uint* out, local uint* scratch) {
  const uint lane = get_local_id(0);
  if (get_group_id(0) < in[0]) {
    scratch[lane] = in[lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane % 4 == 0) out[lane / 4] = scratch[lane + 1];
  }
}

kernel void scan(global const uchar* in, global uint2* spans) {
  uint2 span = spans[0];
  uint sum = 0;
  for (uint k = 0; k < min(span.y, 100u); k++) sum += in[span.x + k];
  spans[0] = sum;
}
