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

RewrittenKernel rewrite_and_print(llvm::Function& kernel, const Rewrite& rewrite) {
  const Footprint footprint = extract_footprint(kernel);
  const std::vector<AccessSite> sites = access_sites(kernel);
  for (const std::uint32_t access : rewrite.checked) mark_for_check(sites.at(access), access);
  for (const auto& [site, access] : llvm::zip(sites, footprint.accesses)) {
    if (access.swap_loop != SwapLoop::none) set_mark(*site.instruction, swap_loop_mark);
  }

  const bool is_cuda = kernel.getParent()->getModuleFlag(cuda_flag) != nullptr;
  if (is_cuda) adapt_cuda(kernel, rewrite);

  const HiddenArguments hidden(kernel, rewrite);
  llvm::Function& rewritten = hidden.kernel();
  if (!Queries(footprint).sees_group()) {
    for (const std::uint32_t dimension : {0U, 1U, 2U}) {
      if (rewrite.shifted_dimension == dimension || (rewrite.tasks && !rewrite.tasks->group))
        hide_groups(hidden, dimension);
    }
  }
  if (rewrite.shifted_dimension) shift_ids(hidden, *rewrite.shifted_dimension);
  shift_windows(hidden);
  if (!rewrite.checked.empty()) {
    separate_addresses(rewritten);
    hoist_loads(rewritten);
    version_loops(hidden);
    insert_checks(hidden,
                  rewrite.tasks || llvm::none_of(llvm::instructions(rewritten), is_barrier));
  }
  for (const Rewrite::Carry& carry : rewrite.carries) add_carries(hidden, carry);
  if (rewrite.tasks) return print_as_tasks(hidden, *rewrite.tasks);

  if (rewrite.required_group) require_group(rewritten, *rewrite.required_group);
  return_at_failed_checks(hidden, rewritten);
  // CUDA's float4 is a struct, whose copies have become four accesses each.
  if (is_cuda) run_passes(rewritten, "load-store-vectorizer");
  run_passes(rewritten, "dce");
  rejoin_paths(rewritten);
  auto [text, name] = print_kernel(rewritten, hidden.own_count(), rewrite.compute_capability);
  return {std::move(text), std::move(name), hidden.used_by(&rewritten)};
}

}  // namespace clyoke::compiler
