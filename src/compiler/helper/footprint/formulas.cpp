#include "compiler/helper/footprint/formulas.h"

#include <algorithm>
#include <utility>

namespace clyoke::compiler {

Formulas::Formulas(Footprint& footprint) : footprint_(footprint) {
  footprint_.guards.emplace_back();
}

NodeId Formulas::add(Node node) {
  const auto [entry, is_new] =
      nodes_.try_emplace({node.op, node.bits, node.number, node.operands, node.guards},
                         static_cast<NodeId>(footprint_.nodes.size()));
  if (!is_new) return entry->second;
  std::vector<NodeId> parts = node.operands;
  for (const GuardId last : node.guards) {
    for (GuardId id = last; id != always; id = footprint_.guards[id].parent) {
      parts.push_back(footprint_.guards[id].condition);
    }
  }
  unsigned deepest = 0;
  bool follows = parts.empty() && node.op != Op::constant && node.op != Op::unknown &&
                 node.op != Op::iteration;
  for (const NodeId part : parts) {
    deepest = std::max(deepest, depths_[part] + 1);
    follows = follows || follows_launch_[part];
  }
  depths_.push_back(deepest);
  follows_launch_.push_back(follows);
  footprint_.nodes.push_back(std::move(node));
  return entry->second;
}

NodeId Formulas::constant(unsigned bits, std::int64_t value) {
  const unsigned unused = 64 - bits;
  return leaf(Op::constant, bits,
              static_cast<std::int64_t>(static_cast<std::uint64_t>(value) << unused) >> unused);
}

NodeId Formulas::unknown(unsigned bits) {
  return leaf(Op::unknown, bits, unknowns_++);
}

NodeId Formulas::cast(NodeId value, unsigned bits, bool is_signed) {
  const Node node = (*this)[value];
  if (node.bits == bits) return value;
  if (node.bits < bits) return add({is_signed ? Op::sext : Op::zext, width(bits), 0, {value}});
  if (node.op == Op::sext || node.op == Op::zext || node.op == Op::trunc) {
    return cast(node.operands.front(), bits, node.op == Op::sext);
  }
  return add({Op::trunc, width(bits), 0, {value}});
}

std::optional<std::int64_t> Formulas::query(NodeId id, Op op) const {
  const Node* node = &(*this)[id];
  if (node->op == Op::trunc && node->bits == 32) node = &(*this)[node->operands.front()];
  return node->op == op ? std::optional(node->number) : std::nullopt;
}

/// A kernel that spells out its id or its stride does not thereby depend on its group.
std::optional<NodeId> Formulas::as_query(Op op, NodeId left, NodeId right) {
  const auto is_times_group = [&](NodeId a, NodeId b, Op other, std::int64_t dimension) {
    return (query(a, other) == dimension && query(b, Op::local_size) == dimension) ||
           (query(b, other) == dimension && query(a, Op::local_size) == dimension);
  };
  const unsigned bits = (*this)[left].bits;
  for (std::int64_t dimension = 0; dimension < 3; ++dimension) {
    if (op == Op::mul && is_times_group(left, right, Op::num_groups, dimension)) {
      return cast(leaf(Op::global_size, 64, dimension), bits, false);
    }
    for (const auto& [product, rest] : {std::pair(left, right), std::pair(right, left)}) {
      const Node& node = (*this)[product];
      if (op == Op::add && node.op == Op::mul && query(rest, Op::local_id) == dimension &&
          is_times_group(node.operands[0], node.operands[1], Op::group_id, dimension)) {
        return cast(leaf(Op::global_id, 64, dimension), bits, false);
      }
    }
  }
  return std::nullopt;
}

NodeId Formulas::binary(Op op, NodeId left, NodeId right) {
  const bool commutes = op == Op::add || op == Op::mul || op == Op::eq || is_bitwise(op);
  if (commutes && (*this)[left].op == Op::constant) std::swap(left, right);
  if (const auto same = as_query(op, left, right)) return *same;
  return add({op, is_comparison(op) ? width(1) : (*this)[left].bits, 0, {left, right}});
}

NodeId Formulas::choice(std::vector<NodeId> operands, std::vector<GuardId> guards) {
  const std::uint8_t bits = (*this)[operands.front()].bits;
  return add({Op::choice, bits, 0, std::move(operands), std::move(guards)});
}

NodeId Formulas::select(NodeId condition, NodeId if_so, NodeId if_not) {
  if ((*this)[if_so].bits == 1) {
    if (if_not == constant(1, 0)) return binary(Op::bit_and, condition, if_so);
    if (if_so == constant(1, 1)) return binary(Op::bit_or, condition, if_not);
  }
  return choice({if_so, if_not}, {guard(always, condition, true), guard(always, condition, false)});
}

NodeId Formulas::least(NodeId a, NodeId b, bool is_signed) {
  return select(binary(is_signed ? Op::slt : Op::ult, b, a), b, a);
}

NodeId Formulas::greatest(NodeId a, NodeId b, bool is_signed) {
  return select(binary(is_signed ? Op::slt : Op::ult, a, b), b, a);
}

GuardId Formulas::guard(GuardId parent, NodeId condition, bool holds) {
  if ((*this)[condition].op == Op::unknown) return parent;
  const auto [entry, is_new] = guards_.try_emplace({parent, condition, holds},
                                                   static_cast<GuardId>(footprint_.guards.size()));
  if (is_new) footprint_.guards.push_back({parent, condition, holds});
  return entry->second;
}

}  // namespace clyoke::compiler
