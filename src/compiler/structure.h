#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/footprint.h"

// What the shape of a footprint's formulas says, whatever the launch.
namespace clyoke::compiler {

/// Which ids, sizes and arguments a kernel's behaviour rests on.
class Queries {
 public:
  /// What goes into `ignored` does not count.
  explicit Queries(const Footprint& footprint, std::optional<NodeId> ignored = {});

  bool asks(Op query, unsigned dimension) const { return (all_ & bit(query, dimension)) != 0; }
  bool asks_anything() const { return all_ != 0; }
  /// Whether the size of a work-group can change the result.
  bool sees_group() const;
  /// The last dimension whose id it asks for.
  unsigned last_dimension() const;

  /// Whether the formula has the id or group of that dimension in it, and not just a remainder.
  bool grows_with_id(NodeId node, unsigned dimension) const {
    return (growing_[node] & (bit(Op::global_id, dimension) | bit(Op::group_id, dimension))) != 0;
  }
  /// Whether it has any id, size or argument in it.
  bool follows_launch(NodeId node) const { return of_nodes_[node] != 0; }
  /// Whether it has a value in it that was read, or is unknown.
  bool follows_data(NodeId node) const { return follows_data_[node]; }

 private:
  using Set = std::uint32_t;
  static Set bit(Op query, std::int64_t dimension);

  std::vector<Set> of_nodes_;
  std::vector<Set> growing_;
  std::vector<bool> follows_data_;
  Set all_ = 0;
  bool shares_memory_ = false;
};

/// Whether it takes its ids for the coordinates of a plane or a space, rather than join them into
/// one number.
bool needs_several_dimensions(const Footprint& footprint);

/// The most work-items in that dimension whose ids the kernel's variables can hold.
std::uint64_t most_ids(const Footprint& footprint, unsigned dimension);

/// Whether adding one number to every start in the argument `spans`, and to every offset into the
/// argument `text`, would leave all else as it is.
bool uses_spans_as_offsets(const Footprint& footprint, std::optional<std::uint32_t> spans,
                           std::optional<std::uint32_t> text);

}  // namespace clyoke::compiler
