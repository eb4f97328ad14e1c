// Before: get_group_id(0) * get_local_size(0) + get_local_id(0), get_num_groups(0)
// After:  get_global_id(0) * 1 + 0, get_global_size(0)
//
// For a kernel that uses its group only to spell out its id or its stride. A slice can then begin
// at any id, and have groups of any size.

#include <cstdint>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {

void hide_groups(const HiddenArguments& hidden, std::uint32_t dimension) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(hidden.kernel())) {
    const auto built_in = built_in_of(*call);
    if (!built_in || call->arg_size() != 1) continue;
    llvm::IRBuilder<> builder(call);
    if (call->getArgOperand(0) != builder.getInt32(dimension)) continue;

    if (built_in->name == "get_group_id") {
      replace_and_erase(*call, emit_query(builder, "get_global_id", dimension));
    } else if (built_in->name == "get_num_groups") {
      replace_and_erase(*call, emit_query(builder, "get_global_size", dimension));
    } else if (built_in->name == "get_local_id") {
      replace_and_erase(*call, builder.getInt64(0));
    } else if (built_in->name == "get_local_size" || built_in->name == "get_enqueued_local_size") {
      replace_and_erase(*call, builder.getInt64(1));
    }
  }
}

}  // namespace clyoke::compiler
