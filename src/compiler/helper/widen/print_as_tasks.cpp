#include "compiler/helper/widen/print_as_tasks.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/print/print_kernel.h"
#include "compiler/helper/print/print_tasks.h"
#include "compiler/helper/rewrite/rewrites.h"
#include "compiler/helper/warp/warp_calls.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {
namespace {

/// One thread runs the whole group, so nothing can come between a load and a store.
void lower_local_atomics(llvm::Function& form) {
  for (auto* update : all_of_kind<llvm::AtomicRMWInst>(form)) {
    if (update->getPointerAddressSpace() == local_space) llvm::lowerAtomicRMWInst(update);
  }
  for (auto* swap : all_of_kind<llvm::AtomicCmpXchgInst>(form)) {
    if (swap->getPointerAddressSpace() == local_space) llvm::lowerAtomicCmpXchgInst(swap);
  }
}

/// Those are joined to fill a wave.
bool has_short_rows(const TaskRequest& request) {
  return request.group && 2 * request.group->front() < request.register_lanes;
}

/// So that a vector does not straddle two cache lines.
void align_local_memory(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != local_space) continue;
    variable.setAlignment(std::max(variable.getAlign().valueOrOne(), llvm::Align(64)));
  }
}

/// Returns the bytes of its frame.
std::uint64_t finish_form(llvm::Function& form, const HiddenArguments& hidden,
                          const ItemRange& items, unsigned lanes, bool is_rolled) {
  lower_local_atomics(form);
  loop_over_waves(form, items, lanes, is_rolled);
  return_at_failed_checks(hidden, form);
  return move_frame_off_stack(form);
}

/// Makes `form` the widened one, or throws an `Obstacle`.
TaskForms widen_form(llvm::Function& form, const HiddenArguments& hidden,
                     const TaskRequest& request) {
  align_local_memory(*form.getParent());
  scalarize(form);
  const ItemRange items = items_of(form, request.group, has_short_rows(request));
  llvm::Value* row_end = items.end[0];
  const auto* row = llvm::dyn_cast<llvm::ConstantInt>(row_end);
  const WaveSize size = choose_wave_size(form, request.register_lanes,
                                         row != nullptr ? row->getZExtValue() : UINT64_MAX);
  widen(form, size, row_end);
  const std::uint64_t frame_bytes = finish_form(form, hidden, items, size.lanes, true);
  // Each barrier that a wave may skip copies the code after it.
  constexpr unsigned most_instructions = 40'000;
  if (form.getInstructionCount() > most_instructions)
    throw Obstacle(*start_of(form), "too much code to compile in vectors");
  Spelling trial = Spelling::for_clang();
  print_body(trial, form);
  return {.lanes = size.lanes, .frame_bytes = frame_bytes};
}

/// Each wave is a warp, which runs on over the ends of the group's rows.
Forms form_in_warps(const HiddenArguments& hidden, const TaskRequest& request) {
  constexpr unsigned fewest_register_lanes = 4;
  const bool joins_rows = request.group.value().front() % warp_size != 0;
  llvm::Function& form = take_place_as_arguments(hidden.kernel(), request.group, joins_rows);
  const ItemRange items = items_of(form, request.group, joins_rows);
  inline_library(form);
  define_results(form);
  align_local_memory(*form.getParent());
  scalarize(form);
  widen(form, {warp_size, std::max(request.register_lanes, fewest_register_lanes)}, items.end[0]);
  const std::uint64_t frame_bytes = finish_form(form, hidden, items, warp_size, true);
  return {{&form}, {.lanes = warp_size, .frame_bytes = frame_bytes, .has_plain = false}};
}

}  // namespace

Forms make_forms(const HiddenArguments& hidden, const TaskRequest& request) {
  if (uses_warp(hidden.kernel())) return form_in_warps(hidden, request);
  llvm::Function& plain =
      take_place_as_arguments(hidden.kernel(), request.group, has_short_rows(request));
  llvm::Function* wide = nullptr;
  TaskForms forms;
  bool suits_driver = false;
  if (const llvm::Instruction* vector = find_wide_vector(plain)) {
    forms.obstacle =
        Obstacle(*vector, "it already computes on wide vectors, here or in what it calls").what();
    suits_driver = llvm::none_of(llvm::instructions(plain), is_barrier);
  } else if (request.register_lanes > 1) {
    split_vector_calls(plain);
    inline_library(plain);
    define_results(plain);
    llvm::ValueToValueMapTy copies;
    wide = llvm::CloneFunction(&plain, copies);
    try {
      forms = widen_form(*wide, hidden, request);
    } catch (const Obstacle& obstacle) {
      forms.obstacle = obstacle.what();
      wide = nullptr;
    }
  }
  forms.frame_bytes =
      std::max(forms.frame_bytes,
               finish_form(plain, hidden, items_of(plain, request.group, has_short_rows(request)),
                           1, wide != nullptr));

  std::vector<llvm::Function*> functions{&plain};
  if (wide != nullptr) functions.push_back(wide);
  return {std::move(functions), std::move(forms), suits_driver};
}

RewrittenKernel print_as_tasks(const HiddenArguments& hidden, const TaskRequest& request) {
  auto [functions, forms, suits_driver] = make_forms(hidden, request);
  if (suits_driver) return {.forms = forms};
  std::vector<HiddenArgument> arguments = hidden.used_by(functions);
  PrintedKernel printed =
      print_tasks(functions, hidden.own_count(), request.group.has_value(), forms.frame_bytes);
  arguments.push_back({HiddenArgument::Kind::task_plan});
  if (functions.size() > 1) arguments.push_back({HiddenArgument::Kind::timings});
  if (forms.frame_bytes > 0) arguments.push_back({HiddenArgument::Kind::frames});
  return {std::move(printed.text), std::move(printed.name), std::move(arguments), std::move(forms)};
}

}  // namespace clyoke::compiler
