// Before: for (k = 0; k < n; ++k) sum += x[a + k];            with x[] marked for a check
// After:  if (x[a] and x[a + n - 1] are in bounds) the loop with no mark; else the loop as it was

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <cstddef>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/check_marks.h"
#include "compiler/helper/rewrite/range_test.h"
#include "compiler/helper/rewrite/rewrites.h"
#include "compiler/helper/warp/warp_calls.h"

namespace clyoke::compiler {
namespace {

/// Copies cost the driver time to compile, so a kernel does not grow past this many instructions.
constexpr unsigned most_versioned_instructions = 10'000;

/// Runs the loop if `condition` holds, and otherwise a copy of it.
void add_fallback(llvm::Loop& loop, llvm::Value* condition, llvm::LoopInfo& loops,
                  llvm::DominatorTree& dominators) {
  llvm::formLCSSARecursively(loop, dominators, &loops, nullptr);
  llvm::BasicBlock* before = loop.getLoopPreheader();
  llvm::BasicBlock* preheader =
      llvm::SplitBlock(before, before->getTerminator(), &dominators, &loops);
  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  llvm::cloneLoopWithPreheader(preheader, before, &loop, copies, "", &loops, &dominators, blocks);
  llvm::remapInstructionsInBlocks(blocks, copies);

  llvm::SmallVector<llvm::Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (const auto& [from, to] : exits) {
    for (llvm::PHINode& phi : to->phis()) {
      llvm::Value* value = phi.getIncomingValueForBlock(from);
      llvm::Value* copy = copies.lookup(value);
      phi.addIncoming(copy != nullptr ? copy : value, llvm::cast<llvm::BasicBlock>(copies[from]));
    }
  }
  llvm::IRBuilder<> builder(before->getTerminator());
  builder.CreateCondBr(emit_shortcut(builder, condition), preheader, blocks.front(),
                       llvm::MDBuilder(before->getContext()).createLikelyBranchWeights());
  before->back().eraseFromParent();
}

void version_loop(const HiddenArguments& hidden, llvm::BasicBlock* header) {
  llvm::Function& kernel = hidden.kernel();
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  llvm::Loop& loop = *loops.getLoopFor(header);
  // Work-items must meet in the same copy of a barrier, or of what a warp does together.
  const auto has_warp_call = [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, is_warp_call);
  };
  if (has_barrier(loop) || llvm::any_of(loop.blocks(), has_warp_call) ||
      loop.getLoopPreheader() == nullptr)
    return;

  const llvm::TargetLibraryInfoImpl no_library{llvm::Triple()};
  llvm::TargetLibraryInfo library(no_library);
  llvm::AssumptionCache assumptions(kernel);
  llvm::ScalarEvolution evolution(kernel, library, assumptions, dominators, loops);
  RangeTest test(loop, evolution, dominators);
  std::vector<AccessSite> covered;
  for (const AccessSite& site : access_sites(kernel)) {
    if (loops.getLoopFor(site.instruction->getParent()) == &loop && check_mark_of(site) &&
        test.cover(site, offset_limit(hidden, site))) {
      covered.push_back(site);
    }
  }
  if (covered.empty()) return;
  llvm::Value* condition = test.emit();
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    if (known->isZero()) return;
  } else {
    add_fallback(loop, condition, loops, dominators);
  }
  for (const AccessSite& site : covered) remove_check_mark(site);
}

}  // namespace

void version_loops(const HiddenArguments& hidden) {
  // Outer loops come first, so that a fallback is not copied again.
  std::vector<llvm::BasicBlock*> headers;
  const llvm::LoopInfo loops{llvm::DominatorTree(hidden.kernel())};
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) headers.push_back(loop->getHeader());
  for (llvm::BasicBlock* header : headers) {
    if (hidden.kernel().getInstructionCount() > most_versioned_instructions) return;
    version_loop(hidden, header);
  }
}

}  // namespace clyoke::compiler
