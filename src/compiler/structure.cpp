#include "compiler/structure.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace clyoke::compiler {
namespace {

constexpr std::uint32_t argument_bit = 1U << 31;

template <class Visit>
void for_each_condition(const Footprint& footprint, const Node& node, Visit visit) {
  for (const GuardId last : node.guards) {
    for (GuardId id = last; id != always; id = footprint.guards[id].parent) {
      visit(footprint.guards[id].condition);
    }
  }
}

/// Whether the result stays small however large the first operand is.
bool is_remainder(const Footprint& footprint, const Node& node) {
  if (node.op == Op::urem || node.op == Op::srem) return true;
  if (is_comparison(node.op) ||
      (node.op == Op::zext && footprint.nodes[node.operands.front()].bits < 32))
    return true;
  if (node.op != Op::bit_and) return false;
  const Node& mask = footprint.nodes[node.operands.back()];
  // Such as `size - 1`, unlike `~3`.
  return mask.op == Op::constant ? mask.number >= 0 && mask.number < INT32_MAX
                                 : mask.op != Op::bit_xor;
}

/// How much a value changes when all starts change by 1. Empty if that varies.
using Drift = std::optional<std::int64_t>;

Drift combined_drift(const Footprint& footprint, const Node& node,
                     const std::vector<Drift>& drifts) {
  const Drift left = drifts[node.operands.front()];
  const Drift right = drifts[node.operands.back()];
  const Node& last = footprint.nodes[node.operands.back()];
  bool is_even = std::ranges::all_of(node.operands, [&](NodeId id) { return drifts[id] == left; });
  for_each_condition(footprint, node, [&](NodeId id) { is_even = is_even && drifts[id] == 0; });
  if (!left || !right || std::max(std::abs(*left), std::abs(*right)) > 1024) return std::nullopt;
  if (node.op == Op::add) return *left + *right;
  if (node.op == Op::sub) return *left - *right;
  if (node.op == Op::mul && last.op == Op::constant && std::abs(last.number) <= 1024) {
    return *left * last.number;
  }
  // The length in a span that was read as one word.
  if (node.op == Op::lshr && footprint.nodes[node.operands.front()].op == Op::loaded &&
      last.op == Op::constant && last.number == 32) {
    return 0;
  }
  if (!is_even) return std::nullopt;
  if (is_comparison(node.op)) return 0;
  const bool is_kept = node.op == Op::choice || (node.operands.size() == 1 && node.bits >= 32);
  return is_kept || left == 0 ? left : std::nullopt;
}

/// A value's low bits, as far as its formula shows them.
struct LowBits {
  /// At most 8.
  std::uint64_t modulus = 1;
  std::uint64_t residue = 0;
};

LowBits low_bits(const Footprint& footprint, const Node& node, const std::vector<LowBits>& known) {
  if (node.op == Op::constant) return {8, static_cast<std::uint64_t>(node.number) % 8};
  if (node.operands.empty() || node.bits < 8) return {};
  const LowBits left = known[node.operands.front()];
  const LowBits right = known[node.operands.back()];
  const Node& last = footprint.nodes[node.operands.back()];
  const auto reduced = [](std::uint64_t modulus, std::uint64_t value) {
    return LowBits{std::min<std::uint64_t>(modulus, 8),
                   value % std::min<std::uint64_t>(modulus, 8)};
  };
  if (node.op == Op::zext || node.op == Op::sext || node.op == Op::trunc) return left;
  if (node.op == Op::add) {
    return reduced(std::min(left.modulus, right.modulus), left.residue + right.residue);
  }
  if (last.op != Op::constant || (node.op != Op::mul && node.op != Op::shl)) return {};
  const std::uint64_t factor = node.op == Op::mul
                                   ? right.residue
                                   : std::uint64_t{1} << std::min<std::uint64_t>(last.number, 3);
  return reduced(left.modulus * std::gcd<std::uint64_t>(factor, 8), left.residue * factor);
}

}  // namespace

Queries::Set Queries::bit(Op query, std::int64_t dimension) {
  return 1U << (3 * (static_cast<std::int64_t>(query) - static_cast<int>(Op::global_id)) +
                dimension);
}

Queries::Queries(const Footprint& footprint, std::optional<NodeId> ignored)
    : shares_memory_(footprint.shares_memory) {
  for (const Node& node : footprint.nodes) {
    const bool is_query = node.op >= Op::global_id && node.op <= Op::num_groups;
    Set asked = is_query ? bit(node.op, node.number) : 0;
    Set growing = asked;
    if (node.op == Op::argument) asked = argument_bit;
    for (const NodeId operand : node.operands) {
      asked |= of_nodes_[operand];
      growing |= growing_[operand];
    }
    for_each_condition(footprint, node, [&](NodeId condition) { asked |= of_nodes_[condition]; });
    of_nodes_.push_back(ignored == of_nodes_.size() ? 0 : asked);
    const auto is_data = [&](NodeId id) -> bool { return follows_data_[id]; };
    follows_data_.push_back(node.op == Op::loaded || node.op == Op::unknown ||
                            std::ranges::any_of(node.operands, is_data));
    growing_.push_back(is_remainder(footprint, node) ? 0 : growing);
  }
  for (const MemoryAccess& access : footprint.accesses) all_ |= of_nodes_[access.offset];
  for (const ValueUse& use : footprint.uses) all_ |= of_nodes_[use.value];
  all_ &= ~argument_bit;
}

bool Queries::sees_group() const {
  bool sees = shares_memory_;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    for (const Op query : {Op::local_id, Op::group_id, Op::local_size, Op::num_groups}) {
      sees = sees || asks(query, dimension);
    }
  }
  return sees;
}

unsigned Queries::last_dimension() const {
  unsigned dimension = 2;
  while (dimension > 0 && !asks(Op::global_id, dimension) && !asks(Op::group_id, dimension)) {
    --dimension;
  }
  return dimension;
}

bool needs_several_dimensions(const Footprint& footprint) {
  const Queries all(footprint);
  const unsigned last = all.last_dimension();
  if (last == 0) return false;
  int tries = 16;
  for (NodeId joined = 0; joined < footprint.nodes.size() && tries > 0; ++joined) {
    if (!all.grows_with_id(joined, 0) || !all.grows_with_id(joined, last)) continue;
    const Queries rest(footprint, joined);
    // `get_global_linear_id` joins all three, and a kernel of one dimension may use it beside its
    // id.
    const bool has_column = rest.asks(Op::global_id, 0) || rest.asks(Op::group_id, 0);
    if (rest.last_dimension() == 0 && (last == 2 || !has_column)) return false;
    --tries;
  }
  return true;
}

std::uint64_t most_ids(const Footprint& footprint, unsigned dimension) {
  const auto is_narrow_id = [&](const Node& node) {
    if (node.op != Op::trunc || node.bits != 32) return false;
    const Node& wide = footprint.nodes[node.operands.front()];
    return wide.op == Op::global_id && wide.number == dimension;
  };
  std::uint64_t most = UINT64_MAX;
  for (const Node& node : footprint.nodes) {
    if (is_narrow_id(node)) most = std::min<std::uint64_t>(most, std::uint64_t{1} << 32);
    const bool is_signed = node.op == Op::sext || node.op == Op::slt || node.op == Op::sdiv ||
                           node.op == Op::srem || node.op == Op::ashr;
    if (is_signed && std::ranges::any_of(node.operands, [&](NodeId id) {
          return is_narrow_id(footprint.nodes[id]);
        })) {
      return std::uint64_t{1} << 31;
    }
  }
  return most;
}

bool uses_spans_as_offsets(const Footprint& footprint, std::optional<std::uint32_t> spans,
                           std::optional<std::uint32_t> text) {
  const auto argument_of = [&](const MemoryAccess& access) {
    return footprint.objects[access.object].argument;
  };
  std::vector<Drift> drifts;
  std::vector<LowBits> bits;
  std::vector<bool> is_followed(footprint.accesses.size());
  for (const Node& node : footprint.nodes) {
    bits.push_back(low_bits(footprint, node, bits));
    if (node.op != Op::loaded || !spans || argument_of(footprint.accesses[node.number]) != spans) {
      drifts.push_back(node.operands.empty() ? 0 : combined_drift(footprint, node, drifts));
      continue;
    }
    const MemoryAccess& read = footprint.accesses[node.number];
    const LowBits place = bits[read.offset];
    is_followed[node.number] =
        place.modulus == 8 && place.residue % 4 == 0 && place.residue + read.bytes <= 8;
    drifts.emplace_back(place.residue == 0 ? 1 : 0);
  }

  for (std::size_t i = 0; i < footprint.accesses.size(); ++i) {
    const MemoryAccess& access = footprint.accesses[i];
    const auto argument = argument_of(access);
    if (drifts[access.offset] != (text && argument == text ? 1 : 0) ||
        (spans && argument == spans && !is_followed[i])) {
      return false;
    }
  }
  return std::ranges::all_of(footprint.uses,
                             [&](const ValueUse& use) { return drifts[use.value] == 0; });
}

}  // namespace clyoke::compiler
