// Each kernel fills 8 words of `out` for each work-item, and is right only if masks are.
#define WORDS 8

// A lane that is masked off would fault, or divide by zero.
kernel void idle_lanes(global const uint* in, global uint* out, int n) {
  const int i = get_global_id(0);
  const uint v = in[i];
  const bool is_wanted = v % 3 == 0;
  const long far = is_wanted ? v % n : 1l << 40;
  if (is_wanted) out[i] = in[far] + ((global const uchar*)in)[far + 1] + ((global const ushort*)in)[far];
  if (is_wanted) out[n + (is_wanted ? n - 1 - i : far)] = v;
  const int divisor = (int)(v % 4) - 1;
  if (divisor > 0) out[2 * n + i] = INT_MIN / divisor + (long)v * -99999 % divisor;
  if ((uint)i > 0) out[3 * n + i] = in[(uint)i - 1];
  if (v & 16) ((global uchar*)(out + 4 * n))[i] = v;
  if (v & 32) ((global ushort*)(out + 5 * n))[i] = ((global const ushort*)in)[i];
  if (v & 64) ((global ulong*)(out + 6 * n))[i] = ((global const ulong*)in)[v % (n / 2)];
}

kernel void strides(global const uint* in, global uint* out, int n) {
  const int i = get_global_id(0), width = n / 9, row = i / width, column = i % width;
  out[i] = in[row * width + (column + 1) % width] - in[clamp(i - 5, 0, n - 1)];
  out[n + i] = in[n - 1 - i] + in[row];
  if (i < n / 4) out[2 * n + i] = in[2 * i + 1] ^ in[3 * i + 2] * in[4 * i + 3];
  out[3 * n + 2 * i] = in[(uchar)(i + 250)];
  out[6 * n - 1 - i] = in[i == 77 ? 0 : i];
  out[6 * n + i] = mul_hi(in[i], 0xd2511f53u) ^ (uint)((ulong)in[i] * (uint)i);
}

typedef struct { ushort steps; uchar kind; double sum; } Walk;

kernel void loops(global const uint* in, global uint* out, int n) {
  const int i = get_global_id(0);
  uint v = in[i], stack[12] = {1}, depth = 1;
  Walk walks[3] = {{0}};
  for (int round = 0; round < 9; round++) {
    for (uint k = v % 7; k > 0; k--) {
      v = v * 1664525u + 1013904223u;
      if (v % 5 == 0) continue;
      if (v % 61 == 0) goto done;
      if (v % 97 == 0) return;
      if (v % 11 == 0 || depth == 12) break;
      stack[depth++] = v >> 8;
    }
    Walk* walk = &walks[v % 3];
    switch (v >> 29) {
      case 0: walk->steps += round;
      case 3: walk->kind ^= v; break;
      default: walk->sum += depth > 1 ? stack[--depth] : 0.5;
    }
    out[n + i] = round;
  }
done:
  out[i] = stack[v % depth] + walks[1].steps + walks[2].kind + (uint)(walks[0].sum / 16);
}

// The test of each loop's range computes the masked index in a type of that many bits.
kernel void masks(global const uint* in, global uint* out, int n) {
  uint i = get_global_id(0), sum = 0;
  for (uint round = 0; round < in[0] % 3 + 2; round++) {
    uint start = (5 * i + 7 * round + in[i]) & 1023;
    for (uint k = 0; k < in[i] % 64; k++) sum += in[start + k] * (round + 1);
    for (uint k = 0; k < in[i] % 5; k++) sum += in[((i + 3 * round) & 31) + k];
  }
  out[8 * i] = sum;
}
