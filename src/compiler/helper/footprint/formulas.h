#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "compiler/footprint.h"

namespace clyoke::compiler {

/// Adds nodes and guards to a footprint. Equal ones are added once, so that what a test says of a
/// value holds for every copy of it.
class Formulas {
 public:
  explicit Formulas(Footprint& footprint);

  const Node& operator[](NodeId id) const { return footprint_.nodes[id]; }
  /// The longest chain of operands below it.
  unsigned depth(NodeId id) const { return depths_[id]; }
  /// Whether it is made of more than constants, counters and unknown values.
  bool follows_launch(NodeId id) const { return follows_launch_[id]; }

  NodeId leaf(Op op, unsigned bits, std::int64_t number) { return add({op, width(bits), number}); }
  NodeId constant(unsigned bits, std::int64_t value);
  NodeId unknown(unsigned bits);
  NodeId cast(NodeId value, unsigned bits, bool is_signed);
  NodeId binary(Op op, NodeId left, NodeId right);
  NodeId negation(NodeId condition) { return binary(Op::bit_xor, condition, constant(1, 1)); }
  NodeId choice(std::vector<NodeId> operands, std::vector<GuardId> guards);
  NodeId select(NodeId condition, NodeId if_so, NodeId if_not);
  NodeId least(NodeId a, NodeId b, bool is_signed);
  NodeId greatest(NodeId a, NodeId b, bool is_signed);

  GuardId guard(GuardId parent, NodeId condition, bool holds);

  /// The dimension, if `id` is that query, perhaps cut to 32 bits.
  std::optional<std::int64_t> query(NodeId id, Op op) const;

 private:
  static std::uint8_t width(unsigned bits) { return static_cast<std::uint8_t>(bits); }
  NodeId add(Node node);
  std::optional<NodeId> as_query(Op op, NodeId left, NodeId right);

  Footprint& footprint_;
  std::vector<unsigned> depths_;
  std::vector<bool> follows_launch_;
  std::map<std::tuple<Op, unsigned, std::int64_t, std::vector<NodeId>, std::vector<GuardId>>,
           NodeId>
      nodes_;
  std::map<std::tuple<GuardId, NodeId, bool>, GuardId> guards_;
  std::int64_t unknowns_ = 0;
};

}  // namespace clyoke::compiler
