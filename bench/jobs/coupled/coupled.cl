// A sheet of excitable cells, and a fiber of 128 that touches the middle of its left edge.

kernel void tissue(global const float* v, global float* v_next, global float* gate,
                   global const float* fiber, int n) {
  const int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  const float own = v[i], open = gate[i];
  float inflow = v[x > 0 ? i - 1 : i] + v[x < n - 1 ? i + 1 : i] + v[y > 0 ? i - n : i] +
                 v[y < n - 1 ? i + n : i] - 4 * own;
  if (x == 0 && y == n / 2) inflow += fiber[127] - own;
  v_next[i] = own + 0.03125f * (0.5f * inflow + open * own * own * (1 - own) / 0.3f - own / 6);
  gate[i] = open + 0.03125f * (own < 0.13f ? (1 - open) / 120 : -open / 150);
}

kernel void conduct(global const float* fiber, global float* fiber_next, global const float* v,
                    int n) {
  const int i = get_global_id(0);
  const float own = fiber[i];
  const float inflow = fiber[max(i - 1, 0)] + (i < 127 ? fiber[i + 1] : v[n / 2 * n]) - 2 * own;
  fiber_next[i] = i < 4 ? 0.9f : own + 0.0625f * inflow + 0.1f * own * own * (1 - own);
}
