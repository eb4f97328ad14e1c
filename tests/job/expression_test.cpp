#include "job/expression.h"

#include <cmath>
#include <random>
#include <thread>

#include "job/messages.h"
#include "job_support.h"

namespace clyoke::job {
namespace {

Scope example_scope() {
  Scope scope;
  scope.set("n", std::int64_t{10});
  scope.set("half", 0.5);
  scope.set("seed", std::uint64_t{0xFFFFFFFFFFFFFFFF});
  scope.set("precision", "double");
  return scope;
}

std::string computed(const std::string& text) {
  return to_text(Expression(text, "job.toml:3").evaluate(example_scope()));
}

std::uint64_t size_from(const std::string& text) {
  return Expression(text, "job.toml:3").size(example_scope());
}

struct Sample {
  std::string text;
  double value;
};

Sample random_sample(std::mt19937& random, int depth) {
  if (depth == 0) {
    const auto number = random() % 9;
    return number == 0 ? Sample{"half", 0.5} : Sample{std::to_string(number), double(number)};
  }
  const Sample a = random_sample(random, depth - 1);
  const Sample b = random_sample(random, static_cast<int>(random() % depth));
  const std::string x = "(" + a.text + ")";
  const std::string y = "(" + b.text + ")";
  const std::vector<Sample> choices = {
      {x + "+" + y + "*3", a.value + b.value * 3},
      {x + " - " + y + " - 1", a.value - b.value - 1},
      {"-" + x + "/4/2", -a.value / 4 / 2},
      {x + "<=" + y + " || n<2 && n>0", a.value <= b.value ? 1.0 : 0.0},
      {x + " ? " + y + " : n ? 7 : 8", a.value != 0 ? b.value : 7},
      {"min(" + a.text + ", " + b.text + ", 5)", std::min({a.value, b.value, 5.0})},
      {"sqrt(abs" + x + ")", std::sqrt(std::abs(a.value))},
      {"ceil" + x + " + floor " + y, std::ceil(a.value) + std::floor(b.value)}};
  return choices[random() % choices.size()];
}

TEST_CASE("random expressions equal the same arithmetic in C++") {
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const Sample sample = random_sample(random, 4);
    INFO(sample.text);
    CHECK(std::stod(computed(sample.text)) == sample.value);
  }
}

TEST_CASE("operators follow mathematics") {
  CHECK(computed("-2^2") == "-4");
  CHECK(computed("2^3^2") == "512");
  CHECK(computed("2^-1") == "0.5");
  CHECK(computed("n / 4") == "2.5");
  CHECK(computed("n - -1") == "11");
  CHECK(computed("mod(-1, n)") == "9");
  CHECK(computed("1 + -n % 4 * 2") == "5");
  CHECK(computed("!n + !!n + !0") == "2");
  CHECK(computed("n / -2 * 5") == "-25");
  CHECK(computed("n > 0 || 2^999") == "1");
  CHECK(computed("0x1e+1") == "31");
  CHECK(computed("1e+1 + true") == "11");
  CHECK(computed("half && half") == "1");
}

TEST_CASE("integers keep all 64 bits") {
  CHECK(computed("seed") == "18446744073709551615");
  CHECK(computed(" 0xFFFFFFFFFFFFFFFE ") == "18446744073709551614");
  CHECK(computed("-9223372036854775808") == "-9223372036854775808");
  CHECK(computed("2^64 - 1 == seed") == "1");
  CHECK(computed("seed / 5") == "3689348814741910323");
  CHECK(computed("3^40") == "12157665459056928801");
  CHECK(computed("mod(2^60 + 1, 7)") == "2");
  for (const char* text : {"seed + 1", "-seed", "seed * seed", "2^64", "3^1000 % 2", "2^seed"}) {
    CHECK_FAILS(computed(text), "overflows");
  }
  CHECK_FAILS(computed("n % 0"), "not a number");
  CHECK_FAILS(computed("1e17 % 7"), "2^53");
}

/// Rounds down by way of C++'s division, which rounds towards zero.
__int128_t floor_of(__int128_t a, __int128_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

TEST_CASE("random integer arithmetic is exact, or else an error") {
  std::mt19937_64 random(1);
  const auto number = [&] {
    const std::uint64_t bits = random() % 4 == 0 ? ~(random() % 3) : random();
    const __int128_t size = bits >> (random() % 2 == 0 ? random() % 3 : random() % 64);
    return random() % 2 == 0 ? size : -size;
  };
  for (int i = 0; i < 500; ++i) {
    const __int128_t a = number();
    const __int128_t b = i % 5 == 0 ? a + 1 : number();
    if (b == 0 || b > UINT64_MAX) continue;
    const __int128_t short_b = b % 1'000'000'000'000;
    const std::vector<std::pair<std::string, __int128_t>> cases = {
        {fmt::format("{} + {}", a, b), a + b},
        {fmt::format("{} - {}", a, b), a - b},
        {fmt::format("{} * {}", a, short_b), a * short_b},
        {fmt::format("{} % {}", a, b), a - b * floor_of(a, b)},
        {fmt::format("floor({} / {})", a, b), floor_of(a, b)},
        {fmt::format("ceil({} / {})", a, b), -floor_of(-a, b)},
        {fmt::format("max({}, {})", a, b), std::max(a, b)},
        {fmt::format("min(abs({}), {})", a, b), std::min(a < 0 ? -a : a, b)},
        {fmt::format("({0} < {1}) + 2 * !({0} == {1})", a, b), int{a < b} + 2 * int{a != b}}};
    for (const auto& one : cases) {
      INFO(one.first);
      if (one.second >= INT64_MIN && one.second <= UINT64_MAX) {
        CHECK(computed(one.first) == fmt::format("{}", one.second));
      } else {
        CHECK_FAILS(computed(one.first), "overflows");
      }
    }
  }
}

TEST_CASE("a float stays a float unless ceil or floor takes it") {
  const auto is_float = [](const char* text) {
    return std::holds_alternative<double>(Expression(text, "here").evaluate(example_scope()));
  };
  for (const char* text : {"half * 4", "1e6", "max(half, 1)", "n > 1 ? 1 : half", "sqrt(4.0)",
                           "-2.0", "2.0^3", "n % 2.0", "n / 4", "floor(half) * 1.0"}) {
    CHECK_MESSAGE(is_float(text), std::string(text));
  }
  for (const char* text : {"n / 2", "n / 4 * 2", "sqrt(n + 6)", "ceil(half)", "floor(n * half) + 1",
                           "half < 1", "half > 0 ? 8 : 4", "!half", "2^-1 * 2"}) {
    CHECK_MESSAGE(!is_float(text), std::string(text));
  }
}

TEST_CASE("a condition takes a buffer's value in the buffer's type") {
  Scope scope;
  scope.set("x", encode(0.7, Scalar::f32, "x").data(), Scalar::f32);
  const Scope inner(&scope);
  CHECK(Expression("x >= 0.7", "here").holds(inner));
  CHECK(Expression("x * 0.1", "here").evaluate(inner) == Value(double{0.7F} * 0.1));
}

TEST_CASE("words are compared and chosen, but not computed with") {
  CHECK(computed("precision == 'double' ? 8 : 4") == "8");
  CHECK(computed("\"float\" != precision") == "1");
  CHECK(computed("n > 20 ? 'in' : n > 5 ? 'both' : precision") == "both");
  CHECK_FAILS(computed("precision + 1"), "is a word");
  CHECK_FAILS(computed("precision == 1"), "is a word");
}

TEST_CASE("a faulty expression says where and why") {
  CHECK_FAILS(computed("n = 3"), "job.toml:3: in \"n = 3\": a lone '='");
  CHECK_FAILS(computed("1, 2"), "comma");
  CHECK_FAILS(computed("haf * 2"), "did you mean 'half'?");
  CHECK_FAILS(computed("cel(n)"), "did you mean 'ceil'?");
  CHECK_FAILS(computed("sin(n)"), "unknown function");
  CHECK_FAILS(computed("ceil(1, 2)"), "too many arguments");
  CHECK_FAILS(computed("mod(1)"), "too few arguments");
  CHECK_FAILS(computed("n ? 1"), "has no ':'");
  CHECK_FAILS(computed("1 < n < 3"), "do not chain");
  CHECK_FAILS(computed("2 n"), "an operator is missing");
  CHECK_FAILS(computed(""), "a value is missing");
  CHECK_FAILS(computed("(n"), "')' is missing");
  CHECK_FAILS(computed("sqrt(-n)"), "not a number");
  CHECK_FAILS(computed("n / 0"), "infinite");
  CHECK_FAILS(computed(std::string(40, '(') + "1" + std::string(40, ')')), "nested");
  CHECK_FAILS(computed(std::string(3000, '1')), "at most 2000");
}

TEST_CASE("a size is whole, exact and not negative") {
  CHECK(size_from("n * half") == 5);
  CHECK(size_from("1e6") == 1000000);
  CHECK_FAILS(size_from("n / 4"), "whole number, not 2.5");
  CHECK_FAILS(size_from("1 - n"), "negative");
  CHECK(size_from("2^53 + 1") == (1ULL << 53) + 1);
  CHECK_FAILS(size_from("2.0^53 + 1"), "2^53");
}

TEST_CASE("threads share an expression") {
  const Expression twice("2 * n", "here");
  std::vector<int> wrong(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(wrong.size());
    for (std::uint64_t id = 0; id < wrong.size(); ++id) {
      threads.emplace_back([&, id] {
        Scope scope;
        scope.set("n", id);
        for (int i = 0; i < 5000; ++i) wrong[id] += twice.size(scope) != 2 * id ? 1 : 0;
      });
    }
  }
  CHECK(wrong == std::vector<int>(4));
}

TEST_CASE("a value is encoded only if it fits") {
  const auto through = [](const Value& value, Scalar type) {
    return to_text(decode(encode(value, type, "x").data(), type));
  };
  CHECK(encode(std::int64_t{258}, Scalar::u16, "x") == std::vector{std::byte{2}, std::byte{1}});
  CHECK(through(std::int64_t{-128}, Scalar::i8) == "-128");
  CHECK(through(~std::uint64_t{0}, Scalar::u64) == "18446744073709551615");
  CHECK(through(3.0, Scalar::u32) == "3");
  CHECK(through(1.5, Scalar::f16) == "1.5");
  CHECK_FAILS(through(std::int64_t{256}, Scalar::u8), "x has type uchar, and 256 does not fit");
  CHECK_FAILS(through(std::int64_t{-1}, Scalar::u64), "range");
  CHECK_FAILS(through(1.5, Scalar::i32), "whole");
  CHECK_FAILS(through(1e300, Scalar::f32), "range");
  CHECK_FAILS(through(1e17, Scalar::i64), "2^53");
  CHECK_FAILS(through("word", Scalar::f64), "not a number");
}

}  // namespace
}  // namespace clyoke::job
