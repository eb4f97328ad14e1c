#include "compiler/helper/footprint/swap_loops.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "compiler/helper/footprint/translator.h"

// OpenCL C 1.2 has no atomics for floats, so kernels make them from compare-and-swap:
//   do { old = *p; } while (atomic_cmpxchg(p, old, as_uint(as_float(old) + value)) != old);
namespace clyoke::compiler {
namespace {

using Values = llvm::SetVector<const llvm::Value*>;

const llvm::Value* without_bitcasts(const llvm::Value* value) {
  while (const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

/// The values that the swap may take for the one in memory.
Values guesses_of(const llvm::AtomicCmpXchgInst& swap) {
  Values guesses;
  guesses.insert(without_bitcasts(swap.getCompareOperand()));
  for (std::size_t i = 0; i < guesses.size(); ++i) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(guesses[i]);
    if (phi == nullptr) continue;
    for (const llvm::Value* from : phi->incoming_values()) guesses.insert(without_bitcasts(from));
  }
  return guesses;
}

/// Adds all that is computed from `seen`.
void add_users(Values& seen) {
  for (std::size_t i = 0; i < seen.size(); ++i)
    seen.insert(seen[i]->user_begin(), seen[i]->user_end());
}

/// Whether the loop does nothing but try the swap, and what it has `seen` stays inside.
bool is_self_contained(const llvm::Loop& loop, const llvm::AtomicCmpXchgInst& swap,
                       const Values& seen) {
  const auto stays_inside = [&](const llvm::Instruction& instruction) {
    const auto is_inside = [&](const llvm::User* user) {
      return loop.contains(llvm::cast<llvm::Instruction>(user));
    };
    const bool acts = instruction.mayWriteToMemory() && !llvm::isa<llvm::LoadInst>(instruction);
    return (&instruction == &swap || !acts) && llvm::all_of(instruction.users(), is_inside);
  };
  const auto is_harmless = [&](const llvm::Value* value) {
    return loop.contains(llvm::cast<llvm::Instruction>(value)) ||
           llvm::isa<llvm::LoadInst, llvm::BitCastInst>(value);
  };
  const llvm::BasicBlock* exit = loop.getUniqueExitBlock();
  return exit != nullptr && exit->phis().empty() && !seen.contains(swap.getPointerOperand()) &&
         llvm::all_of(seen, is_harmless) &&
         llvm::all_of(loop.blocks(), [&](auto* it) { return llvm::all_of(*it, stays_inside); });
}

/// Whether the loop ends when the swap succeeds.
bool ends_when_swapped(const llvm::Loop& loop, const llvm::AtomicCmpXchgInst& swap) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(swap.getParent()->getTerminator());
  if (branch == nullptr || branch->isUnconditional()) return false;
  const auto* test = llvm::dyn_cast<llvm::CmpInst>(branch->getCondition());
  if (test == nullptr || !test->isEquality()) return false;
  const bool is_equal = test->getPredicate() == llvm::CmpInst::ICMP_EQ ||
                        test->getPredicate() == llvm::CmpInst::FCMP_OEQ;
  const auto compares = [&](unsigned side) {
    const auto* result =
        llvm::dyn_cast<llvm::ExtractValueInst>(without_bitcasts(test->getOperand(side)));
    return result != nullptr && result->getAggregateOperand() == &swap &&
           without_bitcasts(test->getOperand(1 - side)) ==
               without_bitcasts(swap.getCompareOperand());
  };
  return !loop.contains(branch->getSuccessor(is_equal ? 0 : 1)) && (compares(0) || compares(1));
}

/// Whether the new value is the expected float plus something that has not been `seen`.
bool adds_float(const llvm::AtomicCmpXchgInst& swap, const Values& seen) {
  const auto* sum = llvm::dyn_cast<llvm::Instruction>(without_bitcasts(swap.getNewValOperand()));
  if (sum == nullptr || !sum->getType()->isFloatingPointTy()) return false;
  const auto is_seen = [&](const llvm::Use& operand) { return seen.contains(operand.get()); };
  if (llvm::count_if(sum->operands(), is_seen) > 1) return false;
  const auto is_old = [&](unsigned index) {
    return without_bitcasts(sum->getOperand(index)) == without_bitcasts(swap.getCompareOperand());
  };
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(sum))
    return call->getIntrinsicID() == llvm::Intrinsic::fmuladd && is_old(2);
  if (sum->getOpcode() == llvm::Instruction::FSub) return is_old(0);
  return sum->getOpcode() == llvm::Instruction::FAdd && (is_old(0) || is_old(1));
}

}  // namespace

bool only_retries_swap(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const auto was_read = [](const llvm::Value* guess) {
    return llvm::isa<llvm::PHINode, llvm::LoadInst, llvm::ExtractValueInst>(guess);
  };
  const auto is_retried = [&](const llvm::Instruction& instruction) {
    const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
    return swap != nullptr && dominators.dominates(swap->getParent(), loop.getLoopLatch()) &&
           ends_when_swapped(loop, *swap) && llvm::all_of(guesses_of(*swap), was_read) &&
           !loop.isLoopInvariant(without_bitcasts(swap->getCompareOperand()));
  };
  return loop.isInnermost() &&
         llvm::any_of(loop.blocks(), [&](auto* it) { return llvm::any_of(*it, is_retried); });
}

void mark_swap_loops(const llvm::LoopInfo& loops, std::span<const AccessSite> sites,
                     Footprint& footprint) {
  for (const AccessSite& site : sites) {
    const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(site.instruction);
    const llvm::Loop* loop = loops.getLoopFor(site.instruction->getParent());
    if (swap == nullptr || loop == nullptr) continue;
    const Values guesses = guesses_of(*swap);
    std::vector<std::size_t> members;
    Values seen;
    for (std::size_t i = 0; i < sites.size(); ++i) {
      const llvm::Instruction* own = sites[i].instruction;
      const bool is_part = loop->contains(own) || guesses.contains(own);
      if (sites[i].object != site.object || !is_part) continue;
      members.push_back(i);
      seen.insert(own);
    }
    add_users(seen);
    if (!is_self_contained(*loop, *swap, seen)) continue;
    const bool adds = loop->getExitingBlock() == swap->getParent() &&
                      ends_when_swapped(*loop, *swap) && adds_float(*swap, seen);
    for (const std::size_t member : members)
      footprint.accesses[member].swap_loop = adds ? SwapLoop::adds_float : SwapLoop::other;
  }
}

}  // namespace clyoke::compiler
