#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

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
#include "compiler/helper/widen/marks.h"
#include "compiler/helper/widen/passes.h"
#include "compiler/helper/widen/print_as_tasks.h"
#include "compiler/structure.h"

namespace clyoke::compiler {
namespace {

bool is_cuda(const llvm::Function& kernel) {
  return kernel.getParent()->getModuleFlag(cuda_flag) != nullptr;
}

/// What a CUDA kernel needs on that kind of device.
void adapt_cuda(llvm::Function& kernel, const Rewrite& rewrite) {
  const bool is_nvidia = rewrite.compute_capability > 0;
  if (is_nvidia) {
    // The driver's versions of these are slower than CUDA's.
    inline_library(kernel, {"erfc"});
  } else {
    guard_broadcasts(kernel);
  }
  if (!uses_warp(kernel)) return;
  if (rewrite.tasks) pair_across_branches(kernel);
  expand_warp_calls(kernel, rewrite.compute_capability);
  if (!rewrite.tasks && !is_nvidia) exchange_in_local_memory(kernel);
}

void require_group(llvm::Function& kernel, const GroupSize& group) {
  llvm::IRBuilder<> builder(kernel.getContext());
  std::vector<llvm::Metadata*> sizes;
  for (const std::uint32_t size : group)
    sizes.push_back(llvm::ConstantAsMetadata::get(builder.getInt32(size)));
  kernel.setMetadata("reqd_work_group_size", llvm::MDNode::get(kernel.getContext(), sizes));
}

}  // namespace

HiddenArguments rewrite_kernel(llvm::Function& kernel, const Rewrite& rewrite, Starting starting) {
  const Footprint footprint = extract_footprint(kernel);
  const std::vector<AccessSite> sites = access_sites(kernel);
  for (const std::uint32_t access : rewrite.checked) mark_for_check(sites.at(access), access);
  for (const auto& [site, access] : llvm::zip(sites, footprint.accesses)) {
    if (access.swap_loop != SwapLoop::none) set_mark(*site.instruction, swap_loop_mark);
  }

  // A thread that leaves a fused kernel's call has not ended, so its warp would wait for it.
  const bool must_stay = starting.is_fused && uses_warp(kernel);
  if (is_cuda(kernel)) adapt_cuda(kernel, rewrite);
  if (rewrite.is_repeatable) settle_contraction(kernel);

  HiddenArguments hidden(kernel, rewrite);
  llvm::Function& rewritten = hidden.kernel();
  if (!Queries(footprint).sees_group()) {
    for (const std::uint32_t dimension : {0U, 1U, 2U}) {
      if (rewrite.shifted_dimension == dimension || !starting.has_groups)
        hide_groups(hidden, dimension);
    }
  }
  if (rewrite.shifted_dimension) shift_ids(hidden, *rewrite.shifted_dimension);
  shift_windows(hidden);
  if (!rewrite.checked.empty()) {
    separate_addresses(rewritten);
    hoist_loads(rewritten);
    version_loops(hidden);
    const bool must_meet = must_stay || llvm::any_of(llvm::instructions(rewritten), is_barrier);
    insert_checks(hidden, rewrite.tasks || !must_meet);
  }
  for (const Rewrite::Carry& carry : rewrite.carries) add_carries(hidden, carry);
  return hidden;
}

void finish_for_driver(llvm::Function& kernel) {
  // CUDA's float4 is a struct, whose copies have become four accesses each.
  if (is_cuda(kernel)) run_passes(kernel, "load-store-vectorizer");
  run_passes(kernel, "dce");
  rejoin_paths(kernel);
}

RewrittenKernel rewrite_and_print(llvm::Function& kernel, const Rewrite& rewrite) {
  const HiddenArguments hidden =
      rewrite_kernel(kernel, rewrite, {.has_groups = !rewrite.tasks || rewrite.tasks->group});
  if (rewrite.tasks) return print_as_tasks(hidden, *rewrite.tasks);

  llvm::Function& rewritten = hidden.kernel();
  if (rewrite.required_group) require_group(rewritten, *rewrite.required_group);
  return_at_failed_checks(hidden, rewritten);
  finish_for_driver(rewritten);
  auto [text, name] = print_kernel(rewritten, hidden.own_count(), rewrite.compute_capability);
  return {std::move(text), std::move(name), hidden.used_by(&rewritten)};
}

}  // namespace clyoke::compiler
