#include "analyze/tune_search.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace clyoke::analyze {
namespace {

/// Four axes of six values, with times that rise on every side of `lowest`.
struct Valley {
  Point lowest;
  std::function<bool(std::span<const std::size_t>)> allows = [](auto) { return true; };
  std::set<Point> failing;
  std::size_t budget = 10'000;
  std::vector<Point> measured;

  Search search() {
    return Search({{6, 6, 6, 6},
                   allows,
                   [this](const Point& point) { return measure(point); },
                   [this] { return measured.size() < budget; }});
  }

  std::optional<double> measure(const Point& point) {
    CHECK(allows(point));
    CHECK(std::ranges::count(measured, point) == 0);
    measured.push_back(point);
    double steps = 0;
    for (std::size_t i = 0; i < point.size(); ++i) {
      steps += std::abs(static_cast<double>(point[i]) - static_cast<double>(lowest[i]));
    }
    return failing.contains(point) ? std::nullopt : std::optional(std::pow(1.1, steps));
  }

  bool was_found() const { return std::ranges::count(measured, lowest) == 1; }
};

TEST_CASE("a descent finds the bottom of a valley in few of its 1,296 points") {
  std::mt19937 random(1);
  const auto any_point = [&] {
    return Point{random() % 6, random() % 6, random() % 6, random() % 6};
  };
  for (int round = 0; round < 50; ++round) {
    Valley valley{any_point()};
    Search search = valley.search();
    search.start_at(any_point());
    search.descend();
    CHECK(valley.was_found());
    CHECK(valley.measured.size() <= 40);
  }
}

TEST_CASE("axes that are tied move together, from a start that is not allowed") {
  Valley valley{{4, 4, 0, 0}, [](auto point) { return point.size() < 2 || point[0] == point[1]; }};
  Search search = valley.search();
  search.start_at({0, 1, 3, 3});
  search.descend();
  CHECK(valley.was_found());
}

TEST_CASE("a descent passes points that fail, even the first") {
  Valley valley{.lowest = {5, 0, 0, 0}, .failing = {{0, 0, 0, 0}, {2, 0, 0, 0}, {3, 0, 0, 0}}};
  Search search = valley.search();
  search.start_at({0, 0, 0, 0});
  search.descend();
  CHECK(valley.was_found());
}

TEST_CASE("an exhaustive search tries every allowed point, as far as the budget goes") {
  for (const std::size_t budget : {7, 1000}) {
    Valley valley{.lowest = {0, 0, 0, 0},
                  .allows = [](auto point) { return point[0] < 2; },
                  .budget = budget};
    Search search = valley.search();
    search.try_all();
    CHECK(valley.measured.size() == std::min<std::size_t>(budget, 2UL * 6 * 6 * 6));
    CHECK(search.was_cut_short() == (budget == 7));
  }
}

}  // namespace
}  // namespace clyoke::analyze
