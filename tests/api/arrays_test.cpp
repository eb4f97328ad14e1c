#include <doctest/doctest.h>

#include <cstdlib>
#include <map>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "clyoke/engine.h"
#include "support.h"

namespace clyoke {
namespace {

struct Arrays {
  static Engine& engine() {
    setenv("POCL_DEVICES", "pthread pthread cpu cpu", 1);
    static Engine shared({.platform = "pocl", .device = "0,1"});
    return shared;
  }

  Arrays() {
    std::iota(x.begin(), x.end(), 0);
    options.set("factor", 0.5);
    options.outputs = {Output::arrays([this](ResultArray result) {
      const std::string name = result.name;
      results[name] = std::move(result.values);
    })};
  }

  void run() const {
    static const Job job = Job::from_source(R"(
      kernel void scale(global const int* x, global float* y, global int* odd, float factor) {
        y[get_global_id(0)] = factor * x[get_global_id(0)];
        atomic_add(odd, x[get_global_id(0)] % 2);
      })");
    engine().submit(job, options).wait();
  }

  static std::vector<float> floats(const ArrayView& array) {
    REQUIRE(array.type == Scalar::f32);
    const auto* const first = static_cast<const float*>(array.data);
    return {first, first + array.shape.at(0) * array.shape.at(1)};
  }

  const std::vector<float> halves{0, 0.5, 1, 1.5, 2, 2.5};
  std::vector<double> x = std::vector<double>(6);
  RunOptions options{.chunk = 1};
  std::map<std::string, ArrayView> results;
};

TEST_CASE_FIXTURE(Arrays, "a strided array is converted, and the results tell type and shape") {
  options.inputs = {Input::of(ArrayView::of(x.data(), {3, 2}, {8, 24}))};
  run();
  CHECK(results.at("y").shape == Shape{3, 2});
  CHECK(floats(results.at("y")) == std::vector<float>{0, 1.5, 0.5, 2, 1, 2.5});
  CHECK(results.at("odd").type == Scalar::i64);
  CHECK(*static_cast<const std::int64_t*>(results.at("odd").data) == 3);

  x[4] = 0.25;
  CHECK(test::error_of([&] { run(); }).c_str() ==
        doctest::Contains("0.25 at index [1, 1] does not fit"));
}

TEST_CASE_FIXTURE(Arrays, "a named output fills a strided array, and the rest are handed over") {
  std::vector<float> y(6);
  options.inputs = {Input::of(ArrayView::of(x.data(), {6}))};
  options.outputs.push_back(Output::into(ArrayView::of(&y.back(), {6}, {-4}), "y"));
  run();
  CHECK(y == std::vector(halves.rbegin(), halves.rend()));
  CHECK(results.size() == 1);
}

TEST_CASE_FIXTURE(Arrays, "an input may come in blocks or in pieces") {
  const auto rows = [&](std::uint64_t first, std::uint64_t count) {
    return ArrayView::of(&x[2 * first], {count, 2});
  };
  SUBCASE("blocks") {
    options.inputs = {Input::in_blocks({{3, 2}, 2, rows})};
  }
  SUBCASE("pieces") {
    options.inputs = {Input::in_pieces([&, row = std::uint64_t{0}]() mutable {
      return row < 3 ? std::optional(rows(row++, 1)) : std::nullopt;
    })};
  }
  run();
  CHECK(floats(results.at("y")) == halves);
}

TEST_CASE_FIXTURE(Arrays, "pieces of a result are whole rows") {
  std::vector<std::vector<float>> pieces;
  options.inputs = {Input::of(ArrayView::of(x.data(), {2, 3}))};
  options.outputs = {
      Output::pieces([&](const ResultArray& it) { pieces.push_back(floats(it.values)); }, "y")};
  run();
  CHECK(pieces == std::vector<std::vector<float>>{{0, 0.5, 1}, {1.5, 2, 2.5}});
}

TEST_CASE_FIXTURE(Arrays, "a reader that throws or misdescribes its memory fails the run") {
  const auto error_with = [&](Input input) {
    options.inputs = {std::move(input)};
    return test::error_of([&] { run(); });
  };
  const auto throwing = []() -> std::optional<ArrayView> { throw std::runtime_error("gone"); };
  const auto one_row = [&](auto, auto) { return ArrayView::of(x.data(), {1}); };
  CHECK(error_with(Input::in_pieces(throwing)).c_str() ==
        doctest::Contains("a piece failed: gone"));
  CHECK(error_with(Input::in_blocks({{6}, 2, one_row})).c_str() ==
        doctest::Contains("(1), not (2)"));
  CHECK(error_with(Input::of(ArrayView::of(x.data(), {3, 2}, {8}))).c_str() ==
        doctest::Contains("a stride for each dimension"));
}

}  // namespace
}  // namespace clyoke
