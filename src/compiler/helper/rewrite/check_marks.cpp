#include "compiler/helper/rewrite/check_marks.h"

#include <llvm/IR/Metadata.h>
#include <llvm/IR/Module.h>

#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

constexpr llvm::StringLiteral check_function = "clyoke.check";
constexpr llvm::StringLiteral shortcut_function = "clyoke.shortcut";

/// A memcpy has two addresses, and may bear two marks.
llvm::StringRef mark_name(const AccessSite& site) {
  return site.operand == 0 ? "clyoke.check.0" : "clyoke.check.1";
}

llvm::Value* memory_size(const HiddenArguments& hidden, const AccessSite& site) {
  const MemoryObject object = describe_object(*site.object);
  if (object.argument) return hidden.find(HiddenArgument::Kind::window_size, *object.argument);
  return llvm::ConstantInt::get(site.offset->getType(), object.bytes);
}

}  // namespace

void mark_for_check(const AccessSite& site, std::uint32_t access) {
  if (is_plainly_in_bounds(site)) return;
  llvm::LLVMContext& context = site.instruction->getContext();
  llvm::Constant* index = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), access);
  site.instruction->setMetadata(mark_name(site),
                                llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(index)));
}

void remove_check_mark(const AccessSite& site) {
  site.instruction->setMetadata(mark_name(site), nullptr);
}

std::optional<std::uint32_t> check_mark_of(const AccessSite& site) {
  const llvm::MDNode* mark = site.instruction->getMetadata(mark_name(site));
  if (mark == nullptr) return std::nullopt;
  return static_cast<std::uint32_t>(
      llvm::mdconst::extract<llvm::ConstantInt>(mark->getOperand(0))->getZExtValue());
}

void emit_check(llvm::IRBuilder<>& builder, const Check& check) {
  builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                         check_function, builder.getVoidTy(), builder.getInt1Ty(),
                         builder.getInt32Ty(), builder.getInt64Ty()),
                     {check.is_inside, check.number, check.offset});
}

std::optional<Check> check_of(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr || call->getCalledOperand()->getName() != check_function) return std::nullopt;
  return Check{call->getArgOperand(0), call->getArgOperand(1), call->getArgOperand(2)};
}

llvm::Value* emit_shortcut(llvm::IRBuilder<>& builder, llvm::Value* may_skip_checks) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::CallInst* call = builder.CreateCall(
      module.getOrInsertFunction(shortcut_function, builder.getInt1Ty(), builder.getInt1Ty()),
      may_skip_checks);
  call->setDoesNotAccessMemory();
  return call;
}

bool is_shortcut(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == shortcut_function;
}

llvm::Value* element_limit(const HiddenArguments& hidden, const AccessSite& site) {
  llvm::IRBuilder<> builder(start_of(hidden.kernel()));
  return builder.CreateUDiv(memory_size(hidden, site), builder.getInt64(site.bytes));
}

llvm::Value* offset_limit(const HiddenArguments& hidden, const AccessSite& site) {
  llvm::IRBuilder<> builder(start_of(hidden.kernel()));
  llvm::Value* size = memory_size(hidden, site);
  if (site.bytes == 1) return size;
  llvm::Value* rest = builder.getInt64(site.bytes - 1);
  llvm::Value* limit = builder.CreateSub(size, rest);
  return builder.CreateSelect(builder.CreateICmpUGT(size, rest), limit, builder.getInt64(0));
}

bool is_plainly_in_bounds(const AccessSite& site) {
  const auto* offset = llvm::dyn_cast<llvm::ConstantInt>(site.offset);
  if (offset == nullptr || declared_type(*site.object) == nullptr) return false;
  const std::uint64_t size = describe_object(*site.object).bytes;
  return site.bytes <= size && offset->getZExtValue() <= size - site.bytes;
}

}  // namespace clyoke::compiler
