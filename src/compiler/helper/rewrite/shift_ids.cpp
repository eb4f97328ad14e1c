// Before: get_global_id(0), get_group_id(0), get_global_size(0), get_num_groups(0)
// After:  first_id + get_global_id(0), first_id / get_local_size(0) + get_group_id(0), whole_size,
//         and whole_size / get_local_size(0) rounded up

#include <cstdint>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/rewrite/rewrites.h"

namespace clyoke::compiler {

void shift_ids(const HiddenArguments& hidden, std::uint32_t dimension) {
  llvm::Value* first_id = hidden.find(HiddenArgument::Kind::first_id);
  llvm::Value* whole_size = hidden.find(HiddenArgument::Kind::whole_size);
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(hidden.kernel())) {
    const auto built_in = built_in_of(*call);
    if (!built_in || call->arg_size() != 1) continue;
    llvm::IRBuilder<> builder(call);
    if (call->getArgOperand(0) != builder.getInt32(dimension)) continue;

    const auto query = [&](const char* name) { return emit_query(builder, name, dimension); };
    if (built_in->name == "get_global_id") {
      replace_and_erase(*call, builder.CreateNSWAdd(query("get_global_id"), first_id));
    } else if (built_in->name == "get_group_id") {
      llvm::Value* first_group = builder.CreateUDiv(first_id, query("get_local_size"));
      replace_and_erase(*call, builder.CreateNSWAdd(query("get_group_id"), first_group));
    } else if (built_in->name == "get_global_size") {
      replace_and_erase(*call, whole_size);
    } else if (built_in->name == "get_num_groups") {
      llvm::Value* size = query("get_local_size");
      llvm::Value* padded =
          builder.CreateAdd(whole_size, builder.CreateSub(size, builder.getInt64(1)));
      replace_and_erase(*call, builder.CreateUDiv(padded, size));
    }
  }
}

}  // namespace clyoke::compiler
