#include <llvm/IR/Instructions.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/print/print_kernel.h"
#include "compiler/helper/rewrite/check_marks.h"
#include "compiler/helper/rewrite/rewrites.h"
#include "compiler/helper/warp/steps.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/structure.h"

namespace clyoke::compiler {
namespace {

/// An address that is computed right before its one use never needs a phi, whatever is copied.
void separate_addresses(llvm::Function& kernel) {
  for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(kernel)) {
    for (llvm::Use& operand : user->operands()) {
      if (llvm::isa<llvm::GetElementPtrInst>(operand)) set_address(operand, address_of(operand));
    }
  }
  for (auto* address : all_of_kind<llvm::GetElementPtrInst>(kernel)) {
    if (address->use_empty()) address->eraseFromParent();
  }
}

RewrittenKernel print_all(const HiddenArguments& hidden, const Rewrite& rewrite,
                          llvm::ArrayRef<llvm::Function*> kernels) {
  for (llvm::Function* kernel : kernels) {
    run_passes(*kernel, "dce");
    rejoin_paths(*kernel);
  }
  PrintedKernels printed = print_kernels(kernels, hidden.own_count(), rewrite.compute_capability);
  RewrittenKernel result{std::move(printed.text), printed.names.front(), hidden.used_by(kernels)};
  if (kernels.size() > 1) result.checker = printed.names.back();
  return result;
}

}  // namespace

RewrittenKernel rewrite_and_print(llvm::Function& kernel, const Rewrite& rewrite) {
  const bool hides_groups =
      rewrite.shifted_dimension && !Queries(extract_footprint(kernel)).sees_group();
  const std::vector<AccessSite> sites = access_sites(kernel);
  for (const std::uint32_t access : rewrite.checked) mark_for_check(sites.at(access), access);

  if (uses_warp(kernel)) {
    expand_warp_calls(kernel, rewrite.compute_capability);
    if (rewrite.compute_capability == 0) exchange_in_local_memory(kernel);
  }

  const HiddenArguments hidden(kernel, rewrite);
  if (hides_groups) hide_groups(hidden, *rewrite.shifted_dimension);
  if (rewrite.shifted_dimension) shift_ids(hidden, *rewrite.shifted_dimension);
  shift_windows(hidden);
  if (!rewrite.checked.empty()) {
    separate_addresses(hidden.kernel());
    if (llvm::Function* work = rewrite.may_check_ahead ? split_off_work(hidden) : nullptr) {
      return print_all(hidden, rewrite, {work, &hidden.kernel()});
    }
    hoist_loads(hidden.kernel());
    version_loops(hidden);
    insert_checks(hidden);
  }
  for (const Rewrite::Carry& carry : rewrite.carries) add_carries(hidden, carry);
  return print_all(hidden, rewrite, {&hidden.kernel()});
}

}  // namespace clyoke::compiler
