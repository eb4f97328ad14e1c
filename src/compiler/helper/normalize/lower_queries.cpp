// Before: get_global_id(d), get_local_linear_id(), work_group_barrier(flags, scope)
// After:  d == 0 ? get_global_id(0) : d == 1 ? ..., a formula of the basic queries, barrier(flags)

#include <array>
#include <string_view>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"
#include "compiler/helper/normalize/steps.h"

namespace clyoke::compiler {
namespace {

struct BasicQuery {
  std::string_view name;
  std::string_view basic_name;
  /// What it gives for a dimension that does not exist.
  unsigned beyond;
};

constexpr std::array<BasicQuery, 7> basic_queries{{
    {"get_global_id", "get_global_id", 0},
    {"get_local_id", "get_local_id", 0},
    {"get_group_id", "get_group_id", 0},
    {"get_global_size", "get_global_size", 1},
    {"get_local_size", "get_local_size", 1},
    {"get_enqueued_local_size", "get_local_size", 1},
    {"get_num_groups", "get_num_groups", 1},
}};

llvm::Value* select_dimension(llvm::IRBuilder<>& builder, const BasicQuery& query,
                              llvm::Value* dimension) {
  llvm::Value* result = builder.getInt64(query.beyond);
  for (const unsigned candidate : {2U, 1U, 0U}) {
    llvm::Value* matches = builder.CreateICmpEQ(dimension, builder.getInt32(candidate));
    result =
        builder.CreateSelect(matches, emit_query(builder, query.basic_name, candidate), result);
  }
  return result;
}

llvm::Value* global_linear_id(llvm::IRBuilder<>& builder) {
  llvm::Value* id = emit_query(builder, "get_global_id", 2);
  for (const unsigned dimension : {1U, 0U}) {
    id = builder.CreateMul(id, emit_query(builder, "get_global_size", dimension));
    id = builder.CreateAdd(id, emit_query(builder, "get_global_id", dimension));
  }
  return id;
}

void lower_query(llvm::CallInst& call, llvm::StringRef name) {
  llvm::IRBuilder<> builder(&call);
  const auto* query = llvm::find_if(
      basic_queries, [&](const BasicQuery& known) { return name == llvm::StringRef(known.name); });
  if (query != basic_queries.end()) {
    replace_and_erase(call, select_dimension(builder, *query, call.getArgOperand(0)));
  } else if (name == "get_global_offset") {
    replace_and_erase(call, builder.getInt64(0));
  } else if (name == "get_global_linear_id") {
    replace_and_erase(call, global_linear_id(builder));
  } else if (name == "get_local_linear_id") {
    replace_and_erase(call, emit_local_linear_id(builder));
  } else if (name == "work_group_barrier" || name == "atomic_work_item_fence") {
    emit_fence(builder, name == "work_group_barrier" ? "barrier" : "mem_fence",
               call.getArgOperand(0));
    call.eraseFromParent();
  } else if (name.contains("sub_group") || name.starts_with("work_group_")) {
    throw Obstacle(call, "a call of " + name.str());
  }
}

}  // namespace

void lower_queries(llvm::Function& kernel) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (const auto built_in = built_in_of(*call)) lower_query(*call, built_in->name);
  }
  // Clang takes every call for one that all work-items must make together, which would keep equal
  // calls of a pure function apart.
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(kernel)) {
    if (!call->doesNotAccessMemory() || call->isInlineAsm()) continue;
    call->setNotConvergent();
    call->getCalledFunction()->setNotConvergent();
  }
}

}  // namespace clyoke::compiler
