#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "compiler/helper/footprint/translator.h"
#include "compiler/structure.h"

namespace clyoke::compiler {
namespace {

NodeId without_extension(const Formulas& formulas, NodeId id) {
  while (formulas[id].op == Op::sext || formulas[id].op == Op::zext) id = formulas[id].operands[0];
  return id;
}

bool is_id_plus_strides(const Formulas& formulas, NodeId index) {
  const Node& sum = formulas[index];
  if (sum.op != Op::add || formulas[sum.operands[1]].op != Op::mul) return false;
  const NodeId step = formulas[sum.operands[1]].operands[1];
  return formulas.query(without_extension(formulas, sum.operands[0]), Op::global_id) == 0 &&
         formulas.query(without_extension(formulas, step), Op::global_size) == 0;
}

bool is_made_of_arguments(const Formulas& formulas, NodeId id, unsigned depth = 0) {
  const Node& node = formulas[id];
  if (node.operands.empty()) return node.op == Op::argument || node.op == Op::constant;
  return node.op != Op::choice && depth < 8 &&
         std::ranges::all_of(
             node.operands,
             [&](NodeId part) { return is_made_of_arguments(formulas, part, depth + 1); });
}

/// Whether the loop ends only by `index < bound`, for a bound that the arguments give.
bool runs_up_to_bound(Translator& translator, const llvm::Loop& loop, NodeId index) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(loop.getHeader()->getTerminator());
  if (loop.getExitingBlock() != loop.getHeader() || branch == nullptr ||
      !loop.contains(branch->getSuccessor(0))) {
    return false;
  }
  const NodeId condition = translator.node(branch->getCondition());
  const Formulas& formulas = translator.formulas();
  const Node& test = formulas[condition];
  return (test.op == Op::slt || test.op == Op::ult) &&
         without_extension(formulas, test.operands[0]) == index &&
         is_made_of_arguments(formulas, test.operands[1]);
}

/// `factor * index + start`.
struct Line {
  std::int64_t factor = 0;
  std::int64_t start = 0;
};

std::optional<Line> line_of(const Formulas& formulas, NodeId id, NodeId index) {
  constexpr std::int64_t largest = std::int64_t{1} << 30;
  const Node& node = formulas[id];
  if (id == index) return Line{1, 0};
  if (node.op == Op::sext || node.op == Op::zext || (node.op == Op::trunc && node.bits >= 32))
    return line_of(formulas, node.operands[0], index);
  if (node.operands.size() != 2) return std::nullopt;
  const Node& other = formulas[node.operands[1]];
  const std::int64_t number = other.number;
  if (other.op != Op::constant || number < -largest || number > largest) return std::nullopt;
  const auto line = line_of(formulas, node.operands[0], index);
  if (!line || std::abs(line->factor) > largest || std::abs(line->start) > largest)
    return std::nullopt;
  if (node.op == Op::add) return Line{line->factor, line->start + number};
  if (node.op == Op::sub) return Line{line->factor, line->start - number};
  if (node.op == Op::mul) return Line{line->factor * number, line->start * number};
  if (node.op != Op::shl || number < 0 || number > 30) return std::nullopt;
  return Line{line->factor << number, line->start << number};
}

/// Whether two turns of the loop may make these accesses in either order.
bool commute(const Formulas& formulas, const MemoryAccess& one, const MemoryAccess& other,
             NodeId index) {
  if (one.object != other.object) return true;
  const auto merges = [](const MemoryAccess& it) {
    return it.swap_loop == SwapLoop::adds_float ||
           (it.kind != AccessKind::write && it.kind != AccessKind::exchange && !it.uses_result);
  };
  const bool is_alike = one.swap_loop == other.swap_loop &&
                        (one.kind == other.kind || one.swap_loop != SwapLoop::none);
  if (is_alike && merges(one) && merges(other)) return true;
  const auto a = line_of(formulas, one.offset, index);
  const auto b = line_of(formulas, other.offset, index);
  if (!a || !b || a->factor != b->factor) return false;
  const auto end = [](const Line& line, const MemoryAccess& access) {
    return line.start + static_cast<std::int64_t>(access.bytes);
  };
  return std::max(end(*a, one), end(*b, other)) - std::min(a->start, b->start) <=
         std::abs(a->factor);
}

}  // namespace

bool is_grid_stride(Translator& translator, const Footprint& footprint) {
  const std::vector<llvm::Loop*>& outermost = translator.loops().getTopLevelLoops();
  if (outermost.size() != 1 || footprint.shares_memory || !footprint.prints.empty()) return false;
  const auto carried = outermost.front()->getHeader()->phis();
  if (!llvm::hasSingleElement(carried) || !carried.begin()->getType()->isIntegerTy()) return false;
  if (!footprint.loops.front().ends_with_test) return false;
  const NodeId index = translator.node(&*carried.begin());
  const auto is_independent = [&](const MemoryAccess& access) {
    if (access.kind == AccessKind::read) return true;
    // A private array could carry something along, and so could a buffer, as in `y[i - 1]`.
    return access.loop && footprint.objects[access.object].argument &&
           std::ranges::all_of(footprint.accesses, [&](const MemoryAccess& other) {
             return commute(translator.formulas(), access, other, index);
           });
  };
  return is_id_plus_strides(translator.formulas(), index) &&
         runs_up_to_bound(translator, *outermost.front(), index) &&
         std::ranges::all_of(footprint.accesses, is_independent) &&
         !Queries(footprint, index).asks_anything();
}

}  // namespace clyoke::compiler
