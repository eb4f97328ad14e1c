// Each work-item fills 64 words of `out` from its own 64 words of `in`.
typedef struct {
  uchar kind;
  int values[5];
  float4 point;
} Record;

typedef struct __attribute__((packed)) {
  uchar first;
  uint second;
  ushort third;
} Packed;

constant Record records[2] = {{1, {2, -3, 4}, (float4)(0.5f, -1, 2, 0)},
                              {7, {8, 9, 10, 11, 12}, (float4)(3)}};
constant short squares[2][3] = {{0, 1, 4}, {9, 16, -25}};

static uint count_letters(constant char* text) {
  constant char* end = text;
  while (*end) end++;
  return end - text;
}

static void add_if_given(global uint* target, uint value) {
  if (target) *target += value;
}

static Record with_value(Record record, uint index, int value) {
  record.values[index % 5] = value;
  return record;
}

kernel void run(global const uint* restrict in, global uint* restrict out, local uint* scratch) {
  const size_t i = get_global_id(0);
  in += 64 * i;
  out += 64 * i;
  const uint a = in[0], b = in[1];

  const Record record = with_value(records[a & 1], b, a);
  out[0] = record.kind + record.values[a % 5] + record.point.y + squares[b & 1][a % 3];
  out[1] = count_letters(a & 2 ? "one" : b & 2 ? "a \"few\"?\n" : "");

  global const Packed* packed = (global const Packed*)in;
  out[2] = packed[a % 9].second + packed[1].third;
  ((global Packed*)(out + 3))[1] = packed[b % 9];

  uint zeros[20] = {0};
  uint primes[6] = {2, 3, 5, 7, 11, 13};
  zeros[a % 20] = primes[b % 6];
  uint* lists[3] = {zeros + 4, primes, 0};
  uint* list = lists[a % 3];
  out[7] = list ? list[b % 5] + (list == primes) : 99;

  global const uint* either = a & 4 ? in + 9 : out;
  out[8] = either[b % 3] + ((size_t)(in + 1) & 3) + *(global const uint*)((size_t)in + 8);
  add_if_given(b & 1 ? out + 9 : 0, a);

  vstore3(vload3(a % 7, in) + 1, 1, out + 7);
  vstore8(vload8(1, (global const uchar*)in + b % 5), 0, (global uchar*)(out + 14) + 1);
  vstore_half4_rtz((float4)(a, b % 999, 0.1f, -3), 0, (global half*)(out + 17));
  out[19] = vload_half(1, (global const half*)(out + 17)) + vloada_half3(0, (global half*)(out + 16)).z;

  // What is written as one type and read as another must not be reordered.
  union {
    float real[4];
    uint bits[4];
  } pun = {{0}};
  pun.real[a & 3] = b;
  out[20] = pun.bits[b & 3];
  ((volatile global uint*)out)[21] = __builtin_nontemporal_load(in + 5);
  prefetch(in, 4);

  __builtin_memcpy(out + 24, in + 7, a % 23);
  __builtin_memset(out + 30, b, 7);
  *(global uint4*)(out + 32) = *(global const uint4*)(in + 4);

  atomic_add(out + 36, a);
  atomic_dec(out + 36);
  atomic_max((global int*)out + 37, (int)a);
  atomic_max(out + 38, a);
  out[40] = atomic_cmpxchg(out + 39, 0, b) + atomic_xchg((global float*)out + 41, 1.5f);
  atomic_xor(out + 39, a);
}
