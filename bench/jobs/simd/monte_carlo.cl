// The mean payoff of a call with strike 100 over random final prices.

uint4 philox(uint4 counter, uint2 key) {
  for (int k = 0; k < 10; k++) {
    ulong p = (ulong)0xD2511F53u * counter.x, q = (ulong)0xCD9E8D57u * counter.z;
    counter = (uint4)((uint)(q >> 32) ^ counter.y ^ key.x, (uint)q, (uint)(p >> 32) ^ counter.w ^ key.y, (uint)p);
    key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
  }
  return counter;
}

float2 box_muller(uint a, uint b) {
  float radius = sqrt(-2.0f * log(((a >> 8) + 1) * 0x1p-24f));
  float angle = 6.2831853f * ((b >> 8) * 0x1p-24f);
  return (float2)(radius * cos(angle), radius * sin(angle));
}

float payoff(float spot, float z) { return fmax(spot * exp(-0.025f + 0.3f * z) - 100.0f, 0.0f); }

kernel void monte_carlo(global const float* spot, global float* out, int paths, int seed) {
  size_t i = get_global_id(0);
  float total = 0;
  for (int draw = 0; draw < paths / 4; draw++) {
    uint4 bits = philox((uint4)(draw, 0, i, 0), (uint2)(seed, 0));
    float2 y = box_muller(bits.x, bits.y), z = box_muller(bits.z, bits.w);
    total += payoff(spot[i], y.x) + payoff(spot[i], y.y) + payoff(spot[i], z.x) + payoff(spot[i], z.y);
  }
  out[i] = total / paths;
}
