// Before: float big[1 << 20];  big[k]
// After:  ((global float*)(frame + start of big))[k]
//
// The stack belongs to a thread of the driver, which may be small and has no safe end.

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/print/print_tasks.h"
#include "compiler/helper/widen/passes.h"

namespace clyoke::compiler {

std::uint64_t move_frame_off_stack(llvm::Function& form) {
  constexpr std::uint64_t most_on_stack = 256 << 10;
  std::uint64_t bytes = 0;
  for (const llvm::AllocaInst* array : all_of_kind<llvm::AllocaInst>(form))
    bytes += describe_object(*array).bytes;
  if (bytes <= most_on_stack) return 0;

  // A copy between two kinds of memory is a function of its own.
  split_block_operations(form);
  bytes = 0;
  for (auto& [array, uses] : uses_of_private_arrays(form)) {
    if (is_temporary(*array)) continue;
    bytes = llvm::alignTo(bytes, array->getAlign());
    for (llvm::Use* use : uses) {
      llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(use->getUser()));
      set_address(*use, {form_parameter(form, FormParameter::frame),
                         builder.CreateAdd(builder.getInt64(bytes), address_of(*use).offset)});
    }
    bytes += describe_object(*array).bytes;
  }
  run_passes(form, "dce");
  constexpr std::uint64_t page = 4096;
  return llvm::alignTo(bytes, page);
}

}  // namespace clyoke::compiler
