#include <algorithm>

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

}  // namespace

bool is_grid_stride(Translator& translator, const Footprint& footprint) {
  const std::vector<llvm::Loop*>& outermost = translator.loops().getTopLevelLoops();
  if (outermost.size() != 1 || footprint.shares_memory || !footprint.prints.empty()) return false;
  const auto carried = outermost.front()->getHeader()->phis();
  if (!llvm::hasSingleElement(carried) || !carried.begin()->getType()->isIntegerTy()) return false;
  if (!footprint.loops.front().ends_with_test) return false;
  const NodeId index = translator.node(&*carried.begin());
  const auto is_independent = [&](const MemoryAccess& access) {
    // A private array could carry something along.
    return access.kind == AccessKind::read ||
           (access.loop && footprint.objects[access.object].argument);
  };
  return is_id_plus_strides(translator.formulas(), index) &&
         runs_up_to_bound(translator, *outermost.front(), index) &&
         std::ranges::all_of(footprint.accesses, is_independent) &&
         !Queries(footprint, index).asks_anything();
}

}  // namespace clyoke::compiler
