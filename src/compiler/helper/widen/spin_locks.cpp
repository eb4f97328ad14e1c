// Before: while (!take(lock)) {}  critical();  release(lock);
// After:  do { taken = take(lock);  if (taken) { critical();  release(lock); } } while (!taken);
//
// Lanes leave a loop together, so the one that took the lock would wait for those that wait for it.
// A thread that has to try again now does so only after the others have reached the release. This
// is the method of ElTantawy and Aamodt, "MIMD synchronization on SIMT architectures" (2016).

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <vector>

#include "compiler/helper/footprint/swap_loops.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

using Blocks = llvm::df_iterator_default_set<llvm::BasicBlock*>;

/// The writes after the loop to what it polls.
std::vector<llvm::Instruction*> releases_after(const llvm::Loop& loop,
                                               const llvm::DominatorTree& dominators) {
  const std::vector<AccessSite> sites = access_sites(*loop.getHeader()->getParent());
  llvm::SmallPtrSet<const llvm::Value*, 4> polled;
  for (const AccessSite& site : sites) {
    const llvm::Instruction& access = *site.instruction;
    if (loop.contains(&access) && (access.isAtomic() || access.isVolatile()) &&
        !access.use_empty()) {
      polled.insert(site.object);
    }
  }
  std::vector<llvm::Instruction*> releases;
  for (const AccessSite& site : sites) {
    llvm::Instruction* access = site.instruction;
    if (polled.contains(site.object) && !llvm::isa<llvm::LoadInst>(access) &&
        !loop.contains(access) && dominators.dominates(loop.getHeader(), access->getParent())) {
      releases.push_back(access);
    }
  }
  return releases;
}

/// The first place that every thread reaches after the loop and the releases, or null.
llvm::Instruction* place_after(const llvm::Loop& loop,
                               const std::vector<llvm::Instruction*>& releases) {
  const llvm::PostDominatorTree later(*loop.getHeader()->getParent());
  llvm::BasicBlock* block = loop.getHeader();
  for (llvm::Instruction* release : releases) {
    if (block != nullptr) block = later.findNearestCommonDominator(block, release->getParent());
  }
  if (block == nullptr) return nullptr;
  llvm::Instruction* place = block->getFirstNonPHI();
  for (llvm::Instruction* release : releases) {
    if (release->getParent() == block && !release->comesBefore(place))
      place = release->getNextNode();
  }
  return place;
}

/// Makes the loop's back edge pass through the start of `end`, which follows the blocks `inside`.
void retry_from(const llvm::Loop& loop, llvm::BasicBlock& end, const Blocks& inside) {
  llvm::BasicBlock* header = loop.getHeader();
  llvm::BasicBlock* latch = loop.getLoopLatch();
  std::vector<llvm::AllocaInst*> slots;
  while (auto* phi = llvm::dyn_cast<llvm::PHINode>(&header->front())) {
    if (llvm::AllocaInst* slot = llvm::DemotePHIToStack(phi)) slots.push_back(slot);
  }
  const auto is_outside = [&](llvm::User* user) {
    return !inside.contains(llvm::cast<llvm::Instruction>(user)->getParent());
  };
  for (llvm::Instruction* value : all_of_kind<llvm::Instruction>(*header->getParent())) {
    if (inside.contains(value->getParent()) && llvm::any_of(value->users(), is_outside))
      slots.push_back(llvm::DemoteRegToStack(*value));
  }

  llvm::BasicBlock* released = end.getSinglePredecessor();
  llvm::BasicBlock* rest = end.splitBasicBlock(end.begin());
  latch->getTerminator()->replaceSuccessorWith(header, &end);
  llvm::IRBuilder<> builder(end.getTerminator());
  llvm::PHINode* is_done = builder.CreatePHI(builder.getInt1Ty(), 2);
  is_done->addIncoming(builder.getTrue(), released);
  for (llvm::BasicBlock* from : llvm::predecessors(&end)) {
    if (from == latch) is_done->addIncoming(builder.getFalse(), latch);
  }
  builder.CreateCondBr(is_done, rest, header);
  end.getTerminator()->eraseFromParent();
  llvm::DominatorTree dominators(*header->getParent());
  llvm::PromoteMemToReg(slots, dominators);
}

void extend_to_release(llvm::BasicBlock& header) {
  const llvm::DominatorTree dominators(*header.getParent());
  const llvm::LoopInfo loops(dominators);
  const llvm::Loop& loop = *loops.getLoopFor(&header);
  if (only_retries_swap(loop, dominators)) return;
  const std::vector<llvm::Instruction*> releases = releases_after(loop, dominators);
  llvm::Instruction* place = releases.empty() ? nullptr : place_after(loop, releases);
  if (place == nullptr || !dominators.dominates(&header, place->getParent()) ||
      loops.getLoopFor(place->getParent()) != loop.getParentLoop()) {
    return;
  }
  llvm::BasicBlock* end = place->getParent()->splitBasicBlock(place);
  Blocks inside;
  inside.insert(end);
  // Threads that meet before the release cannot be rivals for the lock.
  bool do_threads_meet = false;
  for (const llvm::BasicBlock* block : llvm::depth_first_ext(&header, inside)) {
    do_threads_meet = do_threads_meet || llvm::any_of(*block, is_barrier) ||
                      llvm::any_of(*block, [](const llvm::Instruction& it) {
                        return is_warp_call(it) && warp_op_of(it) != WarpOp::lockstep;
                      });
  }
  inside.erase(end);
  if (!do_threads_meet) retry_from(loop, *end, inside);
}

}  // namespace

void extend_spin_loops(llvm::Function& kernel) {
  separate_addresses(kernel);
  std::vector<llvm::BasicBlock*> headers;
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) headers.push_back(loop->getHeader());
  for (llvm::BasicBlock* header : headers) extend_to_release(*header);
  run_passes(kernel, "loop-simplify");
}

}  // namespace clyoke::compiler
