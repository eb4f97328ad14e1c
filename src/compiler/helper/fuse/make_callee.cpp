// Before: kernel void f(global const float* restrict x) { x[get_global_id(0)]; }
// After:  void f(global const float* x, ..., ulong x_id, ...) { x[x_id]; }

#include "compiler/helper/fuse/fuse.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/print/print_tasks.h"
#include "compiler/helper/rewrite/rewrites.h"
#include "compiler/helper/warp/divergence.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/passes.h"
#include "compiler/helper/widen/print_as_tasks.h"

namespace clyoke::compiler {
namespace {

void require_launch_to_be_invisible(llvm::Function& kernel) {
  for (const llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (call->isInlineAsm()) throw Obstacle(*call, "inline PTX");
    if (is_call_of(*call, "printf")) throw Obstacle(*call, "printf");
  }
}

/// A work-item that has returned goes on to its next task, so a barrier would wait for it.
void require_uniform_meetings(llvm::Function& kernel) {
  const auto divergent = divergent_blocks(kernel);
  for (const llvm::Instruction& it : llvm::instructions(kernel)) {
    if ((is_barrier(it) || is_warp_call(it)) && divergent.contains(it.getParent()))
      throw Obstacle(it, "a barrier or warp function that some work-items may not reach");
  }
}

Callee callee_for_gpu(llvm::Function& kernel, const Fusion::Call& call) {
  require_uniform_meetings(kernel);
  const HiddenArguments hidden = rewrite_kernel(
      kernel, call.rewrite, {.has_groups = call.group.has_value(), .is_fused = true});
  return_at_failed_checks(hidden, hidden.kernel());
  llvm::Function& form = take_place_as_arguments(hidden.kernel(), call.group, true);
  for (llvm::CallInst* query : all_of_kind<llvm::CallInst>(form)) {
    if (!call.group && is_call_of(*query, "get_local_id"))
      replace_and_erase(*query, form_parameter(form, FormParameter::x));
  }
  // The driver would read such memory through a cache that misses other groups' writes.
  for (llvm::Argument& argument : form.args()) argument.removeAttr(llvm::Attribute::NoAlias);
  finish_for_driver(form);
  return {{&form}, hidden.own_count(), hidden.used_by(&form)};
}

}  // namespace

Callee make_callee(llvm::Function& kernel, const Fusion::Call& call) {
  require_launch_to_be_invisible(kernel);
  if (!call.rewrite.tasks) return callee_for_gpu(kernel, call);
  const HiddenArguments hidden = rewrite_kernel(
      kernel, call.rewrite, {.has_groups = call.group.has_value(), .is_fused = true});
  const Forms forms = make_forms(hidden, *call.rewrite.tasks);
  if (forms.facts.frame_bytes > 0)
    throw Obstacle(*start_of(*forms.functions.front()), "very large private arrays");
  return {forms.functions, hidden.own_count(), hidden.used_by(forms.functions)};
}

}  // namespace clyoke::compiler
