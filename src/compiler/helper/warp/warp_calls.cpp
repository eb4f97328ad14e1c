#include "compiler/helper/warp/warp_calls.h"

#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include <array>
#include <string>
#include <vector>

#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

constexpr llvm::StringLiteral warp_prefix = "clyoke_warp_";

/// In the order of `WarpOp`.
constexpr auto warp_names = std::to_array<llvm::StringLiteral>(
    {"shuffle", "shuffle_up", "shuffle_down", "shuffle_xor", "ballot", "match", "add", "smin",
     "smax", "umin", "umax", "bit_and", "bit_or", "bit_xor", "active", "sync", "lockstep"});
static_assert(warp_names.size() == static_cast<std::size_t>(WarpOp::lockstep) + 1);

}  // namespace

std::optional<WarpOp> warp_op_of(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->getName().contains(warp_prefix)) return std::nullopt;
  const auto built_in = built_in_of(*call);
  if (!built_in) return std::nullopt;
  llvm::StringRef name = built_in->name;
  if (!name.consume_front(warp_prefix)) return std::nullopt;
  const auto* found = llvm::find(warp_names, name);
  if (found == warp_names.end()) return std::nullopt;
  return static_cast<WarpOp>(found - warp_names.begin());
}

bool is_warp_call(const llvm::Instruction& instruction) {
  return warp_op_of(instruction).has_value();
}

bool uses_warp(const llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), is_warp_call);
}

llvm::CallInst* emit_warp_call(llvm::IRBuilder<>& builder, WarpOp op,
                               llvm::ArrayRef<llvm::Value*> arguments) {
  const std::string name = (warp_prefix + warp_names[static_cast<std::size_t>(op)]).str();
  const std::vector<llvm::Type*> parameters(arguments.size(), builder.getInt32Ty());
  llvm::Type* result = op >= WarpOp::sync ? builder.getVoidTy() : builder.getInt32Ty();
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      fmt::format("_Z{}{}{}", name.size(), name, std::string(arguments.size(), 'j')),
      llvm::FunctionType::get(result, parameters, false));
  llvm::CallInst* call = builder.CreateCall(callee, arguments);
  call->setCallingConv(llvm::cast<llvm::Function>(callee.getCallee())->getCallingConv());
  call->setConvergent();
  return call;
}

}  // namespace clyoke::compiler
