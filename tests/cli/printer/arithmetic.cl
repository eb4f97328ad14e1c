// Each work-item fills 64 words of `out` from the words of `in` around its own 64.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PUT(value) *row++ = (uint)(value)
#define PUT_FLOAT(value) PUT(as_uint((float)(value)))
#define PUT_WIDE(value) PUT(as_uint2(value).x ^ 3 * as_uint2(value).y)
#define PUT_VECTOR(value) PUT(fold(as_uint4(value)))

static uint fold(uint4 v) { return v.x + 3 * v.y + 5 * v.z + 7 * v.w; }

// These are the printer's own names.
static int any_uint_4(int v0, int b1) { return v0 / (b1 | 1) + v0 % 7; }

kernel void run(global const uint* in, global uint* out, local uint* scratch) {
  const size_t i = get_global_id(0);
  global uint* row = out + 64 * i;
  const uint a = in[64 * i], b = in[64 * i + 1];
  const uint4 u = vload4(16 * i + 1, in);
  const int s = a;
  const char c = a;
  const ushort h = b;
  const long l = upsample(s, b);

  PUT(any_uint_4(s >> 3, b >> 20));
  PUT(a / (b >> 12 | 1) + a % 1000 + (a << b) + (s >> b));
  PUT((uint)h * h + c * 3 + (uchar)(c >> 2));
  PUT_WIDE(l / 977 + (l >> 40) + (ulong)l % 1000003);
  PUT((s < 0) + 2 * (a > b) + 4 * (c <= 5) + 8 * (!h) + 16 * (s > 9 && b & 1));
  PUT(min(s, 5) + min(a, 5u) + max(c, (char)-3) + abs(c) + mul_hi(s, s) + mul_hi(a, b));
  PUT(rotate(a, b) + clz(h) + popcount(l) + add_sat(c, c) + convert_uchar_sat(s >> 22));
  PUT(get_global_id(a % 3) + 1000 * get_group_id(b % 4) + get_work_dim());
  PUT(get_global_size(0) + 100 * get_num_groups(0) + i * i);

  const float x = s / 4096.0f, y = b * 0x1p-20f, z = (a & 1) ? NAN : -0.0f;
  const float product = x * y;
  PUT_FLOAT(x * y - product);
  PUT_FLOAT(x * 1.1f * y + 0.3f);
  const float other = y * 0.7f;
  PUT_FLOAT(other + x);
  PUT_FLOAT(-x / y + 1e-40f * (a & 3));
  PUT((x < z) + 2 * !(x >= z) + 4 * (x != z) + 8 * isnan(z) + 16 * (y < INFINITY) +
      32 * __builtin_islessgreater(x, z) + 64 * __builtin_isunordered(x, z));
  PUT_FLOAT(sqrt(y) + pown(x, 2) + ldexp(y, c & 7) + (float)l + (float)(ulong)l);
  PUT((int)x + (uint)y + convert_int_rte(x));
  PUT_WIDE(x * 0.1 + exp(y / 4096.0));
  float whole;
  int exponent;
  PUT_FLOAT(fract(x, &whole) + frexp(y, &exponent) + whole + exponent);
  PUT_FLOAT(sincos(y, (global float*)out + 64 * i + 63));

  const int4 v = as_int4(u) >> 4;
  const float4 f = convert_float4(v) / 1024;
  PUT_VECTOR(v * 3 + v.wzyx / 5 - (v > 0) + (u < a) + !(v & 1));
  PUT_VECTOR(v < 0 && u > b ? v : ~v);
  PUT_VECTOR(f * f.yxwz + (float4)(x, f.zw, 1));
  PUT_VECTOR(select(f, -f, f > x) + (f == f.x ? 1.0f : y));
  PUT_VECTOR(as_uchar16(u) * (uchar)3 + as_uchar16(as_char16(u) >> (char)2));
  PUT_VECTOR(shuffle(u, u.yzwx) + any(v < 0) + all(v < 0));
  PUT_FLOAT(dot(f.xyz, cross(f.xyz, f.wzy)) + length(f));
  uint4 changed = u;
  changed[a & 3] = b;
  changed.odd += changed.even;
  PUT(fold(changed) + u[b & 3]);
  PUT_VECTOR(__builtin_convertvector(as_short8(u).lo, float4));
}
