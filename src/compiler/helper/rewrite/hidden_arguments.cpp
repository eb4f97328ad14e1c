#include "compiler/helper/rewrite/hidden_arguments.h"

#include <llvm/IR/Module.h>

#include <string>

#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

std::vector<HiddenArgument> possible_arguments(const llvm::Function& kernel,
                                               const Rewrite& rewrite) {
  using enum HiddenArgument::Kind;
  std::vector<HiddenArgument> all{{first_id}, {whole_size}, {fault}, {fault_tag}};
  for (const std::uint32_t argument : rewrite.windows) all.push_back({window_begin, argument});
  for (const llvm::Argument& argument : kernel.args()) {
    if (argument.getType()->isPointerTy()) all.push_back({window_size, argument.getArgNo()});
  }
  for (const Rewrite::Carry& total : rewrite.carries) all.push_back({carry, total.argument});
  return all;
}

llvm::Type* hidden_type(HiddenArgument::Kind kind, llvm::LLVMContext& context) {
  using enum HiddenArgument::Kind;
  if (kind == fault || kind == carry) return llvm::PointerType::get(context, global_space);
  return llvm::Type::getIntNTy(context, kind == fault_tag ? 32 : 64);
}

/// With a prefix, since the printer keeps it.
std::string hidden_name(const HiddenArgument& hidden) {
  using enum HiddenArgument::Kind;
  switch (hidden.kind) {
    case first_id:
      return "clyoke_first_id";
    case whole_size:
      return "clyoke_whole_size";
    case fault:
      return "clyoke_fault";
    case fault_tag:
      return "clyoke_fault_tag";
    case window_begin:
      return "clyoke_window_begin_" + std::to_string(hidden.argument);
    case window_size:
      return "clyoke_window_size_" + std::to_string(hidden.argument);
    default:
      return "clyoke_carry_" + std::to_string(hidden.argument);
  }
}

}  // namespace

llvm::Function& with_more_parameters(llvm::Function& original, llvm::ArrayRef<llvm::Type*> more) {
  std::vector<llvm::Type*> types = original.getFunctionType()->params();
  llvm::append_range(types, more);
  llvm::Function& made = with_parameters(original, types);
  for (llvm::Argument& argument : made.args()) {
    if (argument.getArgNo() < original.arg_size()) {
      original.getArg(argument.getArgNo())->replaceAllUsesWith(&argument);
      argument.takeName(original.getArg(argument.getArgNo()));
    } else if (argument.getType()->isPointerTy()) {
      argument.addAttr(llvm::Attribute::getWithAlignment(argument.getContext(), llvm::Align(4)));
    }
  }
  original.deleteBody();
  return made;
}

HiddenArguments::HiddenArguments(llvm::Function& original, const Rewrite& rewrite)
    : own_count_(original.getFunctionType()->getNumParams()),
      offered_(possible_arguments(original, rewrite)) {
  std::vector<llvm::Type*> types;
  types.reserve(offered_.size());
  for (const HiddenArgument& hidden : offered_) {
    types.push_back(hidden_type(hidden.kind, original.getContext()));
  }
  kernel_ = &with_more_parameters(original, types);
  for (unsigned index = 0; index < offered_.size(); ++index) {
    kernel_->getArg(own_count_ + index)->setName(hidden_name(offered_[index]));
  }
}

llvm::Argument* HiddenArguments::find(Kind kind, std::uint32_t argument) const {
  for (unsigned index = 0; index < offered_.size(); ++index) {
    if (offered_[index].kind == kind && offered_[index].argument == argument) {
      return kernel_->getArg(own_count_ + index);
    }
  }
  return nullptr;
}

std::vector<HiddenArgument> HiddenArguments::used_by(
    llvm::ArrayRef<llvm::Function*> kernels) const {
  std::vector<HiddenArgument> list;
  for (unsigned index = 0; index < offered_.size(); ++index) {
    if (any_uses_argument(kernels, own_count_ + index)) list.push_back(offered_[index]);
  }
  return list;
}

}  // namespace clyoke::compiler
