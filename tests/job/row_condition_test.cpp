#include "job/row_condition.h"

#include <array>
#include <cmath>
#include <random>

#include "job/messages.h"
#include "job_support.h"

namespace clyoke::job {
namespace {

struct Cell {
  Value value;
  Scalar type;
};

/// Whether the row with the columns `x` and `y` is kept.
bool keeps(const std::string& text, const Cell& x, const Cell& y = {0.0, Scalar::f64}) {
  Scope constants;
  constants.set("limit", 0.7);
  constants.set("x", "hidden by the column");
  const auto xs = encode(x.value, x.type, "x");
  const auto ys = encode(y.value, y.type, "y");
  return RowCondition(text, {{"x", x.type, 0}, {"y", y.type, 1}}, constants)
      .holds({1, {{x.type, 1, Bytes::borrowing(xs)}, {y.type, 1, Bytes::borrowing(ys)}}}, 0);
}

TEST_CASE("a float column equals the number that it was read from") {
  for (const Scalar type : {Scalar::f16, Scalar::f32, Scalar::f64}) {
    for (const char* text : {"x == 0.7", "x >= limit", "limit >= x", "!(x < 0.7)", "-x == -0.7",
                             "abs(-x) == 7 / 10", "x - 0.7 == 0", "2 * x == 1.4", "x == y",
                             "max(x, 0.1) == 0.7", "(y > 0 ? x : 0) == 0.7", "x > 0.69"}) {
      CHECK_MESSAGE(keeps(text, {0.7, type}, {0.7, type}), std::string(text));
    }
  }
  CHECK(keeps("x == 100000000000", {1e11, Scalar::f32}));
  CHECK(keeps("x < y", {0.7, Scalar::f32}, {0.7, Scalar::f64}));
}

TEST_CASE("arithmetic on a float column equals C++'s in float") {
  std::mt19937 random(1);
  for (int i = 0; i < 300; ++i) {
    const double a = static_cast<double>(random() % 2000) / 100;
    const double b = static_cast<double>(1 + random() % 2000) / 100;
    const float scaled = static_cast<float>(a) / static_cast<float>(b);
    const std::string text = fmt::format("x / {} + 0.1 == {}", b, scaled + 0.1F);
    CHECK_MESSAGE(keeps(text, {a, Scalar::f32}), text);
  }
}

std::string random_formula(std::mt19937& random, int depth) {
  const auto pick = [&](const Words& words) { return words[random() % words.size()]; };
  if (depth == 0) return pick({"x", "y", "x", "y", "0", "3", "0.7", "1e-50", "9007199254740993"});
  const std::string a = random_formula(random, static_cast<int>(random() % depth));
  const std::string b = random_formula(random, depth - 1);
  const std::string operation = pick({"+", "-", "*", "/", "<", "<=", "==", "!=", "&&", "||", "^"});
  return pick({fmt::format("({} {} {})", a, operation, b),
               fmt::format("({} {} {})", b, operation, a),
               fmt::format("{}({}, {})", pick({"min", "max"}), a, b),
               fmt::format("({}({}))", pick({"-", "!", "abs", "ceil", "floor", "sqrt"}), b),
               fmt::format("({} ? {} : {})", pick({"x", "y > 1"}), a, b)});
}

TEST_CASE("a block of rows has the values that its rows have alone") {
  const std::vector<float> floats = {0.7F, -3, 0, 1e30F, 1e-30F, NAN, INFINITY, 16777216};
  const std::vector<double> doubles = {0.7, 3, NAN, -0.0, 0x1p53, -1e300, 2.5, 1};
  const std::vector<std::int32_t> ints = {0, 3, -7, INT32_MAX, INT32_MIN, 1, 16777217, 2};
  const std::vector<std::int64_t> longs = {INT64_MAX, 3,         (INT64_C(1) << 53) + 1, 0, -1,
                                           5,         INT64_MIN, -(INT64_C(1) << 40) - 7};
  const std::vector<std::uint8_t> valid = {0, 1, 1, 1, 1, 0, 1, 1};
  const RecordBatch batch{8,
                          {{Scalar::f32, 1, Bytes::borrowing(floats)},
                           {Scalar::f64, 1, Bytes::borrowing(doubles)},
                           {Scalar::i32, 1, Bytes::borrowing(ints)},
                           {Scalar::i32, 1, Bytes::borrowing(ints), {}, Bytes::borrowing(valid)},
                           {Scalar::i64, 1, Bytes::borrowing(longs)}}};
  std::mt19937 random(2);
  const auto operand = [&](const char* name) -> RowCondition::Column {
    const std::size_t array = random() % batch.columns.size();
    return {name, batch.columns[array].type, array, 0, size_of(batch.columns[array].type)};
  };
  int compared = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::string text = random_formula(random, 1 + i % 3);
    RowCondition formula(text, {operand("x"), operand("y")}, {});
    for (std::uint64_t first = 0; first < batch.rows; first += 2) {
      const std::span<const double> values = formula.values(batch, first, 2);
      for (std::size_t row = 0; row < values.size(); ++row, ++compared) {
        const double alone = formula.value(batch, first + row).rounded;
        REQUIRE_MESSAGE((values[row] == alone || (std::isnan(values[row]) && std::isnan(alone))),
                        text, " in row ", first + row);
      }
    }
  }
  CHECK_GT(compared, 15'000);
}

TEST_CASE("a number beyond a column's range keeps its size") {
  CHECK(keeps("x < 1e-60 && x != 1e-60 && x > -1e300", {0.0, Scalar::f32}));
  CHECK(keeps("x > 1e300 && x == inf", {HUGE_VAL, Scalar::f32}));
  CHECK(keeps("x * x > 900000 && x * x < 1100000", {1000.0, Scalar::f16}));
  CHECK(keeps("x < 256 && x > -1 && x + 1 == 256 && x > 254.5", {255.0, Scalar::u8}));
  CHECK(keeps("x > 2 && x != 2.5 && x / 2 == 1.5", {3.0, Scalar::i32}));
}

TEST_CASE("a large integer is exact after a missing one") {
  const std::vector<std::int64_t> longs = {0, (INT64_C(1) << 60) + 1};
  const std::vector<std::uint8_t> valid = {0, 1};
  const RecordBatch batch{2,
                          {{Scalar::i64, 1, Bytes::borrowing(longs), {}, Bytes::borrowing(valid)}}};
  RowCondition condition("x > 2^60", {{"x", Scalar::i64, 0, 0, sizeof(std::int64_t)}}, {});
  CHECK_FALSE(condition.holds(batch, 0));
  CHECK(condition.holds(batch, 1));
}

TEST_CASE("64-bit columns compare exactly") {
  const Cell most{UINT64_MAX, Scalar::u64};
  const Cell least{INT64_MIN, Scalar::i64};
  CHECK(keeps("x > 18446744073709551614 && x < 2^64 && x < 2.0^64 && -x < 0", most));
  CHECK(keeps("x % 10 == 5 && floor(x / 10) == 1844674407370955161 && x != -1", most));
  CHECK(keeps("x > -9223372036854775809 && x < y && abs(x) == 2^63", least, most));
  CHECK(keeps("x - 1 - x == -1 && -x + x == 0 && x / 5 * 5 == x", most));
  CHECK(keeps("x > y", {(INT64_C(1) << 53) + 1, Scalar::i64}, {0x1p53, Scalar::f32}));
  CHECK_FAILS(keeps("x * x > 0", most), "--where: in \"x * x > 0\": an integer overflows");
}

TEST_CASE("NaN is false, and unequal to everything") {
  const Cell nan{std::nan(""), Scalar::f32};
  for (const char* text : {"x", "x && 1", "x < 1", "x >= 1", "x == x", "max(1, x) > 0",
                           "min(x, 1) < 2", "floor(x) == 0", "1 % y == 0"}) {
    CHECK_MESSAGE(!keeps(text, nan), std::string(text));
  }
  CHECK(keeps("x != x && !x && !(x < 1)", nan));
}

TEST_CASE("a faulty condition is refused before any row") {
  CHECK_FAILS(RowCondition("entri > 1", {{"entry", Scalar::u8}}, {}), "did you mean 'entry'?");
  CHECK_FAILS(RowCondition("entry = 1", {{"entry", Scalar::u8}}, {}), "lone '='");
  CHECK_FAILS(RowCondition("entry == 'a'", {{"entry", Scalar::u8}}, {}), "is a word");
}

}  // namespace
}  // namespace clyoke::job
