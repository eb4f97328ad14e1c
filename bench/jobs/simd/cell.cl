// Steps of a ventricular cell after Beeler and Reuter (1977), with Rush-Larsen gates.
// The state is 8 planes of n values: the voltage in mV, calcium in umol/l, and six gates.
#define DT 0.02f

// u / (1 - exp(-u)), which is 0 / 0 at 0.
float ramp(float u) { return fabs(u) < 0.03f ? 1 + u / 2 + u * u / 12 : u / (1 - exp(-u)); }

float rate(float scale, float above, float below, float v) { return scale * exp(above * v) / (1 + exp(below * v)); }

float gate(float open, float alpha, float beta) {
  float steady = alpha / (alpha + beta);
  return steady + (open - steady) * exp(-DT * (alpha + beta));
}

kernel void cell(global const float* state, global float* out, int n, int substeps) {
  int i = get_global_id(0);
  float v = state[i], ca = state[n + i], m = state[2 * n + i], h = state[3 * n + i];
  float j = state[4 * n + i], d = state[5 * n + i], f = state[6 * n + i], x = state[7 * n + i];
  for (int k = 0; k < substeps; k++) {
    float i_na = (4 * m * m * m * h * j + 0.003f) * (v - 50);
    float i_s = 0.09f * d * f * (v + 82.3f + 13.0287f * log(ca * 1e-6f));
    float i_x = 0.8f * x * (exp(0.04f * (v + 77)) - 1) / exp(0.04f * (v + 35));
    float i_k = 1.4f * (exp(0.04f * (v + 85)) - 1) / (exp(0.08f * (v + 53)) + exp(0.04f * (v + 53))) +
                1.75f * ramp(0.04f * (v + 23));
    m = gate(m, 10 * ramp(0.1f * (v + 47)), 40 * exp(-0.056f * (v + 72)));
    h = gate(h, 0.126f * exp(-0.25f * (v + 77)), 1.7f / (1 + exp(-0.082f * (v + 22.5f))));
    j = gate(j, rate(0.055f, -0.25f, -0.2f, v + 78), 0.3f / (1 + exp(-0.1f * (v + 32))));
    d = gate(d, rate(0.095f, -0.01f, -0.072f, v - 5), rate(0.07f, -0.017f, 0.05f, v + 44));
    f = gate(f, rate(0.012f, -0.008f, 0.15f, v + 28), rate(0.0065f, -0.02f, -0.2f, v + 30));
    x = gate(x, rate(0.0005f, 0.083f, 0.057f, v + 50), rate(0.0013f, -0.06f, -0.04f, v + 20));
    ca += DT * (0.07f * (0.1f - ca) - 0.1f * i_s);
    v -= DT * (i_na + i_s + i_x + i_k);
  }
  out[i] = v;
  out[n + i] = ca;
  out[2 * n + i] = m;
  out[3 * n + i] = h;
  out[4 * n + i] = j;
  out[5 * n + i] = d;
  out[6 * n + i] = f;
  out[7 * n + i] = x;
}
