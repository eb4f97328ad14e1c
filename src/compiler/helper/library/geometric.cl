// Geometric functions, which take whole vectors of up to four components.

FUNCTION(dot, (p, q), { return p * q; })
FUNCTION(length, (p), { return fabs(p); })
FUNCTION(distance, (p, q), { return fabs(p - q); })
FUNCTION(normalize, (p), { return p > 0 ? 1 : p < 0 ? -1 : p; })

#define OF_VECTOR(T, V) \
  OVERLOADED T clyoke_length(V p) { \
    typedef T real; \
    const T sum = clyoke_dot(p, p); \
    if (RARE(NEEDS_SCALING(sum))) { \
      const T scale = scale_for_squares(sum); \
      return sqrt(clyoke_dot(p * scale, p * scale)) / scale; \
    } \
    return sqrt(sum); \
  } \
  OVERLOADED T clyoke_distance(V p, V q) { return clyoke_length(p - q); } \
  OVERLOADED V clyoke_normalize(V p) { \
    typedef T real; \
    T sum = clyoke_dot(p, p); \
    if (RARE(NEEDS_SCALING(sum))) { \
      p *= scale_for_squares(sum); \
      /* Infinite components share the direction equally. */ \
      if (clyoke_dot(p, p) == INF) p = p == INF ? (V)1 : p == -INF ? (V)-1 : p * 0; \
      sum = clyoke_dot(p, p); \
      sum = sum == 0 ? 1 : sum; \
    } \
    return p * (1 / sqrt(sum)); \
  }

#define GEOMETRIC(T) \
  OVERLOADED T clyoke_dot(T##2 p, T##2 q) { return p.y * q.y + clyoke_dot(p.x, q.x); } \
  OVERLOADED T clyoke_dot(T##3 p, T##3 q) { return p.z * q.z + clyoke_dot(p.xy, q.xy); } \
  OVERLOADED T clyoke_dot(T##4 p, T##4 q) { return p.w * q.w + clyoke_dot(p.xyz, q.xyz); } \
  OVERLOADED T##3 clyoke_cross(T##3 p, T##3 q) { \
    /* Unfused, so that the product of a vector with itself is exactly 0. */ \
    const T##3 first = p.yzx * q.zxy, second = p.zxy * q.yzx; \
    return first - second; \
  } \
  OVERLOADED T##4 clyoke_cross(T##4 p, T##4 q) { return (T##4)(clyoke_cross(p.xyz, q.xyz), 0); } \
  OF_VECTOR(T, T##2) \
  OF_VECTOR(T, T##3) \
  OF_VECTOR(T, T##4)

GEOMETRIC(float)
GEOMETRIC(double)

#define FAST_GEOMETRIC(V) \
  OVERLOADED float clyoke_fast_length(V p) { return sqrt(clyoke_dot(p, p)); } \
  OVERLOADED float clyoke_fast_distance(V p, V q) { return clyoke_fast_length(p - q); } \
  OVERLOADED V clyoke_fast_normalize(V p) { \
    const float size = clyoke_fast_length(p); \
    return p * (1 / (size == 0 ? 1 : size)); \
  }

FAST_GEOMETRIC(float)
FAST_GEOMETRIC(float2)
FAST_GEOMETRIC(float3)
FAST_GEOMETRIC(float4)
