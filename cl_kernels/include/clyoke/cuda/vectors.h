// CUDA's vector types. Each is annotated with the name that a job file has for it.

#define __CLYOKE_VECTOR(scalar, lanes, bytes) \
  struct __attribute__((__annotate__(#scalar #lanes))) __align__(bytes)

#define __CLYOKE_VECTORS(name, T, scalar)                                                       \
  struct __attribute__((__annotate__(#scalar))) name##1 { T x; };                               \
  __CLYOKE_VECTOR(scalar, 2, 2 * sizeof(T)) name##2 { T x, y; };                                \
  __CLYOKE_VECTOR(scalar, 3, sizeof(T)) name##3 { T x, y, z; };                                 \
  __CLYOKE_VECTOR(scalar, 4, sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };     \
  __CLYOKE_INLINE name##1 make_##name##1(T x) { return {x}; }                                   \
  __CLYOKE_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }                           \
  __CLYOKE_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                   \
  __CLYOKE_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__CLYOKE_VECTORS(char, signed char, char)
__CLYOKE_VECTORS(uchar, unsigned char, uchar)
__CLYOKE_VECTORS(short, short, short)
__CLYOKE_VECTORS(ushort, unsigned short, ushort)
__CLYOKE_VECTORS(int, int, int)
__CLYOKE_VECTORS(uint, unsigned, uint)
__CLYOKE_VECTORS(long, long, long)
__CLYOKE_VECTORS(ulong, unsigned long, ulong)
__CLYOKE_VECTORS(longlong, long long, long)
__CLYOKE_VECTORS(ulonglong, unsigned long long, ulong)
__CLYOKE_VECTORS(float, float, float)
__CLYOKE_VECTORS(double, double, double)

__CLYOKE_VECTOR(uint, 3, 4) dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
