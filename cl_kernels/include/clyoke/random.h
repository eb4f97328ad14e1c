// Random numbers that depend only on a seed, a record and the draws before them, from the generator
// Philox4x32-10 (Salmon et al., 2011). It is OpenCL C 1.2 and also CUDA.
//
// The state is in scalars, and no branch depends on a random value. So work-items that make the
// same draws stay together, on a GPU and in a CPU's vectors.
#ifndef CLYOKE_RANDOM_H
#define CLYOKE_RANDOM_H

#ifdef __CUDACC__
#define RANDOM_FUNCTION static inline __device__
#else
#define RANDOM_FUNCTION static inline
#endif

#if defined(__CUDACC__) || defined(cl_khr_fp64)
#define RANDOM_HAS_DOUBLE
#endif

typedef struct {
  unsigned long seed;           // the key
  unsigned long block, record;  // the low and high half of the counter
  unsigned first, second, third, fourth, words_left;
  bool has_float_normal, has_double_normal;  // normal values come in pairs
  float float_normal;
#ifdef RANDOM_HAS_DOUBLE
  double double_normal;
#endif
} Random;

/// A record's numbers for one step of a loop. Each step has 2^34 words of its own.
RANDOM_FUNCTION Random random_start_step(unsigned long seed, unsigned long record, unsigned step) {
  const Random random = {seed, (unsigned long)step << 32, record};
  return random;
}

RANDOM_FUNCTION Random random_start(unsigned long seed, unsigned long record) {
  return random_start_step(seed, record, 0);
}

RANDOM_FUNCTION void random_next_block(Random* random) {
  unsigned a = random->block, b = random->block >> 32;
  unsigned c = random->record, d = random->record >> 32;
  unsigned key_low = random->seed, key_high = random->seed >> 32;
#pragma unroll
  for (int i = 0; i < 10; i++) {
    const unsigned long p = (unsigned long)a * 0xd2511f53, q = (unsigned long)c * 0xcd9e8d57;
    a = (unsigned)(q >> 32) ^ b ^ key_low;
    b = (unsigned)q;
    c = (unsigned)(p >> 32) ^ d ^ key_high;
    d = (unsigned)p;
    key_low += 0x9e3779b9;
    key_high += 0xbb67ae85;
  }
  random->first = a;
  random->second = b;
  random->third = c;
  random->fourth = d;
  random->words_left = 4;
  random->block++;
}

/// 32 random bits.
RANDOM_FUNCTION unsigned random_uint(Random* random) {
  if (random->words_left == 0) random_next_block(random);
  const unsigned word = random->first;
  random->first = random->second;
  random->second = random->third;
  random->third = random->fourth;
  random->words_left--;
  return word;
}

/// An odd multiple of 2^-24 between 0 and 1.
RANDOM_FUNCTION float random_uniform(Random* random) {
  return (float)(int)(random_uint(random) >> 8 | 1) * 0x1p-24f;
}

/// Of mean 0 and variance 1, by the Box-Muller transform.
RANDOM_FUNCTION float random_normal(Random* random) {
  random->has_float_normal = !random->has_float_normal;
  if (!random->has_float_normal) return random->float_normal;
  // This is finer near 0 than random_uniform, so the tails reach further.
  const float tail = (float)(int)(random_uint(random) >> 1 | 1) * 0x1p-31f;
  const float radius = sqrt(-2 * log(tail)), angle = 2 * random_uniform(random);
  random->float_normal = radius * sinpi(angle);
  return radius * cospi(angle);
}

#ifdef RANDOM_HAS_DOUBLE

/// An odd multiple of 2^-53 between 0 and 1.
RANDOM_FUNCTION double random_uniform_double(Random* random) {
  const int high = random_uint(random) >> 6;
  const int low = random_uint(random) >> 5 | 1;
  return high * 0x1p-26 + low * 0x1p-53;
}

RANDOM_FUNCTION double random_normal_double(Random* random) {
  random->has_double_normal = !random->has_double_normal;
  if (!random->has_double_normal) return random->double_normal;
  const double radius = sqrt(-2 * log(random_uniform_double(random)));
  const double angle = 2 * random_uniform_double(random);
  random->double_normal = radius * sinpi(angle);
  return radius * cospi(angle);
}

#endif

#undef RANDOM_FUNCTION
#undef RANDOM_HAS_DOUBLE
#endif
