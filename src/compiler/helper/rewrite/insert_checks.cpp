// Before: v = *(x + offset)
// After:  if (offset >= limit) { record the fault; return; }  v = *(x + offset)
//
// Where the driver runs the barriers, the group would wait for a work-item that has returned, so
// there it is
//         if (offset < limit) { v = *(x + offset); } else { record the fault; failed = true; v = 0;
//         }

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/check_marks.h"
#include "compiler/helper/rewrite/end_loops.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {
namespace {

using Hidden = HiddenArgument::Kind;

llvm::MDNode* mostly_true(llvm::LLVMContext& context) {
  return llvm::MDBuilder(context).createLikelyBranchWeights();
}

/// Inserts before `next`. Only the first to fail gets to write the rest of the `Fault`.
void record_fault(const HiddenArguments& hidden, llvm::Instruction* next, llvm::Value* number,
                  llvm::Value* offset) {
  llvm::IRBuilder<> builder(next);
  llvm::Value* fault = hidden.find_in(*next->getFunction(), Hidden::fault);
  const auto order = llvm::AtomicOrdering::Monotonic;
  llvm::Value* is_first = builder.CreateExtractValue(
      builder.CreateAtomicCmpXchg(fault, builder.getInt32(0), number, {}, order, order), 1);
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(is_first, next, false));
  builder.CreateStore(hidden.find_in(*next->getFunction(), Hidden::fault_tag),
                      builder.CreatePtrAdd(fault, builder.getInt64(offsetof(Fault, tag))));
  builder.CreateStore(offset,
                      builder.CreatePtrAdd(fault, builder.getInt64(offsetof(Fault, offset))));
}

/// An earlier check may have replaced the offset, if it was loaded.
llvm::Value* current_offset(const AccessSite& site) {
  return address_of(site.instruction->getOperand(site.operand)).offset;
}

/// Tests an index rather than its offset where it can, which spares a processor the multiplication.
llvm::Value* emit_bounds_test(const HiddenArguments& hidden, const AccessSite& site) {
  namespace pattern = llvm::PatternMatch;
  llvm::Value* index = nullptr;
  std::uint64_t stride = 0;
  if (!pattern::match(current_offset(site),
                      pattern::m_NSWMul(pattern::m_Value(index), pattern::m_ConstantInt(stride))) ||
      stride != site.bytes) {
    index = current_offset(site);
    stride = 1;
  }
  llvm::Value* limit = stride == 1 ? offset_limit(hidden, site) : element_limit(hidden, site);
  return llvm::IRBuilder<>(site.instruction).CreateICmpULT(index, limit);
}

llvm::Value* offset_in_buffer(const HiddenArguments& hidden, llvm::IRBuilder<>& builder,
                              const AccessSite& site) {
  const auto* buffer = llvm::dyn_cast<llvm::Argument>(site.object);
  llvm::Value* begin =
      buffer != nullptr ? hidden.find(Hidden::window_begin, buffer->getArgNo()) : nullptr;
  return begin != nullptr ? builder.CreateAdd(current_offset(site), begin) : current_offset(site);
}

/// Makes an access depend on a condition. Returns where to add what happens instead.
llvm::Instruction* skip_unless(const HiddenArguments& hidden, llvm::Instruction& access,
                               llvm::Value* condition) {
  llvm::Instruction* performed = nullptr;
  llvm::Instruction* skipped = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(condition, &access, &performed, &skipped,
                                      mostly_true(access.getContext()));
  llvm::BasicBlock* after = access.getParent();
  access.moveBefore(performed);

  // The pair that a cmpxchg gives cannot be a variable, so its parts are merged one by one.
  std::vector<llvm::Instruction*> results{&access};
  if (access.getType()->isStructTy()) {
    results.clear();
    for (llvm::User* part : access.users()) results.push_back(llvm::cast<llvm::Instruction>(part));
  }
  for (llvm::Instruction* result : results) {
    if (result->use_empty()) continue;
    result->moveBefore(performed);
    auto* merged = llvm::PHINode::Create(result->getType(), 2, "", after->begin());
    result->replaceAllUsesWith(merged);
    llvm::IRBuilder<> builder(skipped);
    merged->addIncoming(result, performed->getParent());
    merged->addIncoming(emit_zero_after_fault(hidden, builder, result->getType()),
                        skipped->getParent());
  }
  return &skipped->getParent()->front();
}

void skip_on_failure(const HiddenArguments& hidden, const std::vector<AccessSite>& sites) {
  llvm::Function& kernel = hidden.kernel();
  llvm::IRBuilder<> builder(start_of(kernel));
  llvm::AllocaInst* failed = emit_temporary(builder, builder.getInt1Ty());
  builder.CreateStore(builder.getFalse(), failed);

  for (llvm::Instruction* access : end_loops_on_failure(hidden, sites, *failed)) {
    builder.SetInsertPoint(access);
    skip_unless(hidden, *access,
                builder.CreateNot(builder.CreateLoad(builder.getInt1Ty(), failed)));
  }
  for (const AccessSite& site : sites) {
    llvm::Instruction* instead =
        skip_unless(hidden, *site.instruction, emit_bounds_test(hidden, site));
    builder.SetInsertPoint(instead);
    builder.CreateStore(builder.getTrue(), failed);
    record_fault(hidden, instead, builder.getInt32(*check_mark_of(site) + 1),
                 offset_in_buffer(hidden, builder, site));
  }
  run_passes(kernel, "mem2reg");
}

}  // namespace

void insert_checks(const HiddenArguments& hidden, bool may_return) {
  std::vector<AccessSite> sites = access_sites(hidden.kernel());
  std::erase_if(sites, [](const AccessSite& site) { return !check_mark_of(site); });
  if (sites.empty()) return;
  if (!may_return) return skip_on_failure(hidden, sites);
  for (const AccessSite& site : sites) {
    llvm::IRBuilder<> builder(site.instruction);
    emit_check(builder, {emit_bounds_test(hidden, site), builder.getInt32(*check_mark_of(site) + 1),
                         offset_in_buffer(hidden, builder, site)});
  }
}

void return_at_failed_checks(const HiddenArguments& hidden, llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (is_shortcut(*call)) replace_and_erase(*call, call->getArgOperand(0));
  }
  std::vector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(kernel);
  std::erase_if(calls, [](const llvm::CallInst* call) { return !check_of(*call); });
  if (calls.empty()) return;
  auto* failure = llvm::BasicBlock::Create(kernel.getContext(), "", &kernel);
  llvm::IRBuilder<> builder(failure);
  llvm::PHINode* number = builder.CreatePHI(builder.getInt32Ty(), 1);
  llvm::PHINode* offset = builder.CreatePHI(builder.getInt64Ty(), 1);
  record_fault(hidden, builder.CreateRetVoid(), number, offset);

  for (llvm::CallInst* call : calls) {
    const Check check = *check_of(*call);
    llvm::Instruction* leave = llvm::SplitBlockAndInsertIfElse(check.is_inside, call, false,
                                                               mostly_true(kernel.getContext()));
    leave->setSuccessor(0, failure);
    number->addIncoming(check.number, leave->getParent());
    offset->addIncoming(check.offset, leave->getParent());
    call->eraseFromParent();
  }
}

}  // namespace clyoke::compiler
