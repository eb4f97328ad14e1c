// Tests and selections of real numbers. On scalars a test gives 1, and `select` takes any value
// but 0 as true. On vectors OpenCL has -1 and the top bit instead.

#define TEST(name, parameters, value) \
  OVERLOADED int clyoke_##name(TYPED(float, UNWRAP parameters)) { return value; } \
  OVERLOADED int clyoke_##name(TYPED(double, UNWRAP parameters)) { return value; }

TEST(isequal, (x, y), x == y)
TEST(isnotequal, (x, y), x != y)
TEST(isgreater, (x, y), x > y)
TEST(isgreaterequal, (x, y), x >= y)
TEST(isless, (x, y), x < y)
TEST(islessequal, (x, y), x <= y)
TEST(islessgreater, (x, y), (x < y) | (x > y))
TEST(isordered, (x, y), (x == x) & (y == y))
TEST(isunordered, (x, y), (x != x) | (y != y))
TEST(isnan, (x), x != x)
TEST(isinf, (x), fabs(x) == INFINITY)
TEST(isfinite, (x), fabs(x) < INFINITY)

OVERLOADED int clyoke_isnormal(float x) { return (fabs(x) >= FLT_MIN) & clyoke_isfinite(x); }
OVERLOADED int clyoke_isnormal(double x) { return (fabs(x) >= DBL_MIN) & clyoke_isfinite(x); }
OVERLOADED int clyoke_signbit(float x) { return as_uint(x) >> 31; }
OVERLOADED int clyoke_signbit(double x) { return as_ulong(x) >> 63; }

FUNCTION(bitselect, (a, b, c), { return FROM_BITS(clyoke_bitselect(BITS(a), BITS(b), BITS(c))); })
SELECT(float, int)
SELECT(double, long)
