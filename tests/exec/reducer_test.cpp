#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "exec/reduce/total.h"
#include "exec/stream/results.h"
#include "job/job_support.h"

namespace clyoke::exec {
namespace {

constexpr std::uint32_t nobody = std::numeric_limits<std::uint32_t>::max();

/// A job with the one total `t`, whose chunks' copies the test supplies in place of a kernel.
class OneTotal {
 public:
  explicit OneTotal(const std::string& keys)
      : plan_(job::plan_for(job::job_from("[buffers.t]\nrole = 'total'\n" + keys +
                                          "\n[buffers.x]\nrole = 'input'\ntype = 'int'\n"
                                          "[[run]]\nkernel = 'k'\n"),
                            {"unopened"}, {})),
        results_(describe_results(plan_, {})),
        reducers_(make_reducers(plan_, results_)) {}

  template <class Number>
  void combine(std::uint64_t rows, std::vector<Number> values, std::vector<std::uint32_t> at = {}) {
    Chunk chunk{.size = {rows}, .results = empty_batch(rows, plan_.buffers.size())};
    const std::size_t total = *plan_.find_buffer("t");
    memory_of(chunk.results, {total}) = Bytes::owning(std::move(values));
    memory_of(chunk.results, {total, job::Part::at}) = Bytes::owning(std::move(at));
    reducers_.at(0)->combine(result_columns(plan_, results_, chunk, records_), records_);
    records_ += rows;
  }

  /// Goes on with a new reducer, as a resumed run does.
  void restart() {
    io::Checkpoint checkpoint;
    reducers_.at(0)->save_to(checkpoint);
    reducers_ = make_reducers(plan_, results_);
    reducers_.at(0)->restore_from(checkpoint);
  }

  template <class Number>
  std::vector<Number> finalized(const std::string& name) const {
    std::vector<Column> columns(results_.size());
    reducers_.at(0)->finalize(columns);
    const Column& column = columns[find_result(results_, name, {}).value()];
    CHECK(size_of(column.type) == sizeof(Number));
    return {column.values.view<Number>().begin(), column.values.view<Number>().end()};
  }

 private:
  job::Plan plan_;
  std::vector<Result> results_;
  std::vector<std::unique_ptr<Reducer>> reducers_;
  std::uint64_t records_ = 0;
};

/// The place of the first NaN, or else of the first of the least or greatest values.
std::uint32_t winner_of(std::span<const float> values, bool least) {
  auto found = std::ranges::find_if(values, [](float value) { return std::isnan(value); });
  if (found == values.end()) {
    found = least ? std::ranges::min_element(values) : std::ranges::max_element(values);
  }
  return static_cast<std::uint32_t>(found - values.begin());
}

TEST_CASE("extremes and their winners are those of the whole input, however it is cut") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const std::string combine = std::array{"min", "max", "argmin", "argmax"}[seed % 4];
    CAPTURE(seed);
    const bool least = combine.ends_with("min");
    // Few values, so that ties are common.
    const std::array drawn{-HUGE_VALF, -2.F, 0.F, 1.F, HUGE_VALF, seed % 5 == 0 ? NAN : 1.F};
    std::array<std::vector<float>, 2> lanes;
    OneTotal total("type = 'float'\nshape = [2]\ncombine = '" + combine + "'");
    for (auto chunks = 1 + random() % 6; chunks > 0; --chunks) {
      const std::size_t rows = 1 + random() % 3;
      std::vector<float> best;
      std::vector<std::uint32_t> at;
      for (std::vector<float>& lane : lanes) {
        std::generate_n(std::back_inserter(lane), rows, [&] { return drawn[random() % 6]; });
        at.push_back(winner_of(std::span(lane).last(rows), least));
        best.push_back(std::span(lane).last(rows)[at.back()]);
      }
      if (!combine.starts_with("arg")) at.clear();
      total.combine(rows, best, at);
      if (random() % 3 == 0) total.restart();
    }
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      const std::uint32_t winner = winner_of(lanes[i], least);
      const float value = total.finalized<float>("t").at(i);
      CHECK((std::isnan(lanes[i][winner]) ? std::isnan(value) : value == lanes[i][winner]));
      if (combine.starts_with("arg")) CHECK(total.finalized<std::int64_t>("t_at").at(i) == winner);
    }
  }
}

TEST_CASE("sums of triples drop their padding and grow past their type") {
  std::mt19937 random(1);
  OneTotal total("type = 'int3'\nshape = [2]");
  std::vector<std::int64_t> expected(6);
  for (int chunk = 0; chunk < 100; ++chunk) {
    std::vector<std::int32_t> padded(8);
    std::ranges::generate(padded, [&] { return static_cast<std::int32_t>(random()); });
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] += padded[i / 3 * 4 + i % 3];
    total.combine(1, padded);
    if (chunk % 7 == 0) total.restart();
  }
  CHECK(total.finalized<std::int64_t>("t") == expected);
}

TEST_CASE("a sum that overflows 64 bits is an error, and an infinite term is not") {
  OneTotal longs("type = 'long'\nshape = [2]");
  longs.combine<std::int64_t>(1, {1, std::numeric_limits<std::int64_t>::max()});
  CHECK_FAILS(longs.combine<std::int64_t>(1, {1, 1}), "the total t[1] overflows a long");

  OneTotal doubles("type = 'double'\nshape = [2]");
  doubles.combine<double>(1, {HUGE_VAL, 1e308});
  CHECK_FAILS(doubles.combine<double>(1, {1, 1e308}), "the total t[1] overflows a double");
}

TEST_CASE("a sum of uints may dip below 0 on the way, but not end there") {
  constexpr auto minus = [](std::uint32_t value) { return 0 - value; };
  OneTotal total("type = 'uint'");
  total.combine<std::uint32_t>(1, {minus(5)}, {minus(1)});
  CHECK_FAILS(total.finalized<std::uint64_t>("t"), "t[0] comes to -5");
  total.combine<std::uint32_t>(1, {7});
  total.combine<std::uint32_t>(1, {1}, {3});
  CHECK(total.finalized<std::uint64_t>("t").at(0) == 3 + (std::uint64_t{3} << 32));
}

TEST_CASE("a chunk may have no winner, but not a value without one or one outside itself") {
  OneTotal total("type = 'uint'\ncombine = 'argmax'");
  total.combine<std::uint32_t>(4, {0}, {nobody});
  CHECK(total.finalized<std::int64_t>("t_at").at(0) == -1);
  total.combine<std::uint32_t>(4, {0}, {2});
  CHECK(total.finalized<std::int64_t>("t_at").at(0) == 6);
  CHECK_FAILS(total.combine<std::uint32_t>(4, {9}, {nobody}), "left t_at[0] at 4294967295");
  CHECK_FAILS(total.combine<std::uint32_t>(4, {0}, {4}), "left t_at[0] at 4 in a chunk of 4");
}

}  // namespace
}  // namespace clyoke::exec
