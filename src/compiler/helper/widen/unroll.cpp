// Before: for (k = 0; k < 3; ++k) s += a[k];
// After:  s += a[0]; s += a[1]; s += a[2];
//
// A private array can then live in registers, and what is uniform in it stays so. PoCL would not
// unroll such a loop by itself.

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <algorithm>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

/// Roughly the instructions that the driver gets for one turn.
unsigned cost_of_turn(const llvm::Loop& loop) {
  constexpr unsigned global_access = 8;
  unsigned cost = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
      cost += pointer != nullptr && pointer->getType()->getPointerAddressSpace() == global_space
                  ? global_access
                  : 1;
    }
  }
  return cost;
}

/// Marks innermost loops for LLVM's pass, as far as `budget` goes. Returns whether it found one.
bool mark_short_loops(llvm::Function& kernel, unsigned& budget) {
  constexpr unsigned most_turns = 33;
  constexpr unsigned most_for_one = 400;
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  const llvm::TargetLibraryInfoImpl no_library{llvm::Triple()};
  llvm::TargetLibraryInfo library(no_library);
  llvm::AssumptionCache assumptions(kernel);
  llvm::ScalarEvolution evolution(kernel, library, assumptions, dominators, loops);
  bool has_marked = false;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const unsigned turns = evolution.getSmallConstantTripCount(loop);
    const unsigned cost = turns * cost_of_turn(*loop);
    if (!loop->isInnermost() || turns == 0 || turns > most_turns ||
        cost > std::min(most_for_one, budget) || has_barrier(*loop) ||
        llvm::getBooleanLoopAttribute(loop, "llvm.loop.unroll.disable")) {
      continue;
    }
    budget -= cost;
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", turns);
    has_marked = true;
  }
  return has_marked;
}

}  // namespace

void unroll_short_loops(llvm::Function& kernel) {
  constexpr int deepest_nest = 3;
  unsigned budget = 1500;
  run_passes(kernel, "loop-simplify");
  for (int depth = 0; depth < deepest_nest && mark_short_loops(kernel, budget); ++depth) {
    separate_addresses(kernel);
    run_passes(kernel,
               "loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>,"
               "instsimplify,simplifycfg,sroa<preserve-cfg>,early-cse,instsimplify,loop-simplify");
  }
}

}  // namespace clyoke::compiler
