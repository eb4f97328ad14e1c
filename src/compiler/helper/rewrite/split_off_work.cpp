// Before: kernel k:  y[i] = much_work(t[x[i]]);                with t[] marked for a check
// After:  kernel k:  t[x[i]];                                  still marked
//         its copy:  if (fault->access == 0) y[i] = much_work(t[x[i]]);
//
// A CPU's driver runs several work-items at once in vectors, but not if one of them might record a
// fault. So the checks get a launch of their own, and the work needs none.

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cstddef>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/check_marks.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {
namespace {

/// Below this, finding each address twice costs more than vectors save.
constexpr std::size_t least_work_per_check = 4;
/// Beyond this, telling which loads follow a store takes too long.
constexpr std::size_t most_split_accesses = 200;

bool only_loads_and_stores(const llvm::Instruction& instruction) {
  if (!instruction.mayReadOrWriteMemory()) return true;
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && !instruction.isVolatile() &&
         llvm::getLoadStorePointerOperand(&instruction)->getType()->getPointerAddressSpace() !=
             local_space;
}

/// A rough count of the operations of one work-item.
std::size_t work_of(llvm::Function& kernel) {
  constexpr std::size_t usual_iterations = 16;
  constexpr std::size_t usual_math_function = 10;
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  std::size_t work = 0;
  for (const llvm::Instruction& it : llvm::instructions(kernel)) {
    const bool is_math = llvm::isa<llvm::CallInst>(it) && !llvm::isa<llvm::IntrinsicInst>(it) &&
                         it.getType()->isFPOrFPVectorTy();
    work += (is_math ? usual_math_function : 1) *
            (loops.getLoopFor(it.getParent()) != nullptr ? usual_iterations : 1);
  }
  return work;
}

/// The loads that could give another value once the stores are gone. Two arguments can be one
/// buffer.
std::vector<llvm::WeakVH> loads_of_stored(const std::vector<AccessSite>& sites) {
  std::vector<llvm::WeakVH> loads;
  for (const AccessSite& load : sites) {
    const auto may_feed = [&](const AccessSite& store) {
      return llvm::isa<llvm::StoreInst>(store.instruction) &&
             (store.object == load.object ||
              (llvm::isa<llvm::Argument>(store.object) &&
               llvm::isPotentiallyReachable(store.instruction, load.instruction)));
    };
    if (llvm::isa<llvm::LoadInst>(load.instruction) && llvm::any_of(sites, may_feed)) {
      loads.emplace_back(load.instruction);
    }
  }
  return loads;
}

/// Leaves the marked accesses, as volatile loads, and what they need. Returns whether they still
/// have the addresses that they had.
bool strip_to_checks(llvm::Function& kernel) {
  const std::vector<AccessSite> sites = access_sites(kernel);
  const std::vector<llvm::WeakVH> unsteady = loads_of_stored(sites);
  for (const AccessSite& site : sites) {
    const auto mark = check_mark_of(site);
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(site.instruction)) {
      if (mark) {
        llvm::LoadInst* load = llvm::IRBuilder<>(store).CreateAlignedLoad(
            store->getValueOperand()->getType(), store->getPointerOperand(), store->getAlign(),
            true);
        mark_for_check({load, 0, site.object, site.offset, site.bytes}, *mark);
      }
      store->eraseFromParent();
    } else if (mark) {
      llvm::cast<llvm::LoadInst>(site.instruction)->setVolatile(true);
    }
  }
  run_passes(kernel, "adce,loop(loop-deletion),adce");
  return llvm::none_of(
      unsteady, [](const llvm::Value* load) { return load != nullptr && !load->use_empty(); });
}

llvm::Function* copy_of(llvm::Function& kernel) {
  llvm::ValueToValueMapTy copies;
  return llvm::CloneFunction(&kernel, copies);
}

bool is_worth_splitting(llvm::Function& kernel) {
  const std::vector<AccessSite> sites = access_sites(kernel);
  if (!llvm::all_of(llvm::instructions(kernel), only_loads_and_stores) ||
      sites.size() > most_split_accesses || llvm::none_of(sites, check_mark_of)) {
    return false;
  }
  llvm::Function* trial = copy_of(kernel);
  const bool is_worth = strip_to_checks(*trial) &&
                        llvm::LoopInfo(llvm::DominatorTree(*trial)).empty() &&
                        work_of(kernel) >= least_work_per_check * work_of(*trial);
  trial->eraseFromParent();
  return is_worth;
}

void return_after_fault(llvm::Function& kernel, llvm::Argument& fault) {
  // This lets the driver read it once for a whole group.
  fault.addAttr(llvm::Attribute::NoAlias);
  llvm::Instruction* start = start_of(kernel);
  llvm::IRBuilder<> builder(start);
  llvm::Value* has_failed =
      builder.CreateIsNotNull(builder.CreateLoad(builder.getInt32Ty(), &fault));
  llvm::ReplaceInstWithInst(llvm::SplitBlockAndInsertIfThen(has_failed, start, true),
                            llvm::ReturnInst::Create(kernel.getContext()));
}

}  // namespace

llvm::Function* split_off_work(const HiddenArguments& hidden) {
  llvm::Function& kernel = hidden.kernel();
  if (!is_worth_splitting(kernel)) return nullptr;
  llvm::Function* work = copy_of(kernel);
  work->takeName(&kernel);
  kernel.setName(work->getName() + ".checks");
  return_after_fault(*work, *work->getArg(hidden.find(HiddenArgument::Kind::fault)->getArgNo()));
  strip_to_checks(kernel);
  insert_checks(hidden);
  for (llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(kernel)) load->setVolatile(false);
  return work;
}

}  // namespace clyoke::compiler
