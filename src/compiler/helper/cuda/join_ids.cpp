// Before: blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x
// After:  get_global_id(0), get_global_size(0), as an OpenCL kernel would have it

#include <llvm/IR/PatternMatch.h>

#include <optional>
#include <string_view>

#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler::cuda {
namespace {

/// Looks through casts, since each of these numbers fits in 31 bits.
bool is_query(const llvm::Value* value, std::string_view name, unsigned dimension) {
  while (llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(value) &&
         value->getType()->getScalarSizeInBits() >= 32) {
    value = llvm::cast<llvm::CastInst>(value)->getOperand(0);
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  const std::optional<BuiltIn> built_in = call != nullptr ? built_in_of(*call) : std::nullopt;
  return built_in && built_in->name == name &&
         llvm::PatternMatch::match(call->getArgOperand(0),
                                   llvm::PatternMatch::m_SpecificInt(dimension));
}

bool is_times_block(const llvm::Value* value, std::string_view name, unsigned dimension) {
  const auto* product = llvm::dyn_cast<llvm::BinaryOperator>(value);
  if (product == nullptr || product->getOpcode() != llvm::Instruction::Mul) return false;
  const auto has_order = [&](unsigned first) {
    return is_query(product->getOperand(first), name, dimension) &&
           is_query(product->getOperand(1 - first), "get_local_size", dimension);
  };
  return has_order(0) || has_order(1);
}

bool is_global_id(const llvm::BinaryOperator& sum, unsigned dimension) {
  const auto has_order = [&](unsigned first) {
    return is_times_block(sum.getOperand(first), "get_group_id", dimension) &&
           is_query(sum.getOperand(1 - first), "get_local_id", dimension);
  };
  return sum.getOpcode() == llvm::Instruction::Add && (has_order(0) || has_order(1));
}

}  // namespace

void join_ids(llvm::Function& kernel) {
  for (llvm::BinaryOperator* operation : all_of_kind<llvm::BinaryOperator>(kernel)) {
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      const bool is_id = is_global_id(*operation, dimension);
      if (!is_id && !is_times_block(operation, "get_num_groups", dimension)) continue;
      llvm::IRBuilder<> builder(operation);
      llvm::Value* query =
          emit_query(builder, is_id ? "get_global_id" : "get_global_size", dimension);
      replace_and_erase(*operation, builder.CreateZExtOrTrunc(query, operation->getType()));
      break;
    }
  }
}

}  // namespace clyoke::compiler::cuda
