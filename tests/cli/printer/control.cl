// Each work-item fills 64 words of `out` from its own 64 words of `in`.
static int find(global const uint* words, int count, uint mask) {
  for (int k = 0; k < count; k++) {
    if ((words[k] & mask) == 0) return k;
  }
  return -1;
}

__attribute__((vec_type_hint(uint4))) kernel void run(global const uint* in, global uint* out,
                                                      local uint* scratch) {
  const size_t i = get_global_id(0);
  in += 64 * i;
  out += 64 * i;
  uint a = in[0], b = in[1];
  out[0] = find(in, a % 64, 7);

  // Values that trade places are assigned at once.
  uint x = a, y = b;
  for (uint k = 0; k < b % 7; k++) {
    const uint old = x;
    x = y;
    y = old;
  }
  out[1] = x - 2 * y;

  switch (a % 6) {
    case 0:
      out[2] = 10;
    case 3:
      out[3] = 11;
      break;
    case 4:
      return;
    default:
      out[4] = 12;
  }

  uint sum = 0, k = 0;
  if (b & 1) goto inside;
  while (k < 9) {
    sum += in[k];
  inside:
    sum ^= ++k;
  }
  out[5] = sum;

#pragma unroll
  for (int row = 0; row < 4; row++) {
#pragma unroll 2
    for (int column = row; column < 8; column += 3) {
      if (in[8 * row + column] % 3 == 0) continue;
      if (in[column] % 11 == 0) goto done;
      out[8 + 8 * row + column] = in[63 - column];
    }
  }
done:
  for (uchar down = a % 50; down != 255; down--) out[6] += in[down];
  for (global const uint* p = in + b % 9; p != in + 20; p++) out[7] += *p;
  do {
    out[40 + a % 20]++;
  } while ((a /= 8) != 0);
}
