#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace clyoke::analyze {

/// For each axis, an index into its values, which are in rising order.
using Point = std::vector<std::size_t>;

/// The combinations to choose among, and how to try one.
struct SearchSpace {
  /// The number of values on each axis.
  std::vector<std::size_t> sizes;
  /// Given the first few coordinates, false only if no point that begins so is allowed.
  std::function<bool(std::span<const std::size_t>)> allows;
  /// Seconds, or nothing for a point that is dropped.
  std::function<std::optional<double>(const Point&)> measure;
  std::function<bool()> has_time;
};

/// A smaller gain may be noise, and is no reason to move.
inline constexpr double least_gain = 1.02;

/// Decides which points to measure, each at most once. It knows no device and no clock.
class Search {
 public:
  explicit Search(SearchSpace space) : space_(std::move(space)) {}

  /// Measures `point`, or the nearest allowed one.
  void start_at(const Point& point);
  /// Moves along one axis after another while that gains. A small space is tried in full.
  void descend();
  void try_all();

  bool was_cut_short() const { return was_cut_short_; }

 private:
  using Visitor = std::function<bool(const Point&)>;
  /// Where a walk over the allowed points may go.
  struct Reach {
    Point centre;
    /// The most steps from there, over all axes together.
    std::size_t steps = 0;
    /// An axis to stay put on.
    std::optional<std::size_t> fixed;
  };

  /// Visits the allowed points that begin with `prefix`, until the visitor returns false.
  bool walk(Point& prefix, const Reach& reach, std::size_t steps_left, const Visitor& visit) const;
  void walk_all(const Visitor& visit) const;
  std::optional<Point> nearest_allowed(const Reach& reach) const;
  std::optional<double> seconds_at(const Point& point);
  /// Returns whether it found a better point.
  bool follow(std::size_t axis, int direction);

  SearchSpace space_;
  std::map<Point, std::optional<double>> measured_;
  /// Where the search stands. It has no time until some point has worked.
  std::optional<Point> best_;
  std::optional<double> best_seconds_;
  bool was_cut_short_ = false;
};

}  // namespace clyoke::analyze
