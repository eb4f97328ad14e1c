// Before: kernel void k(global float* v, float dt) { v[i] += dt; }
// After:  kernel void k(global float* v, global const float* p) { float dt = *p; v[i] += dt; }
//
// So a value that an earlier kernel has computed never goes through the host, and to every later
// stage it is a buffer like any other.

#include "compiler/helper/normalize/load_arguments.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <string>

#include "compiler/helper/normal_form.h"
#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

bool is_to_load(const ArgumentSignature& argument, const std::string& kernel,
                const LoadedArguments& wanted) {
  const auto names = wanted.find(kernel);
  return names != wanted.end() && llvm::is_contained(names->second, argument.name) &&
         argument.passing == Passing::value && argument.type && argument.type->lanes == 1;
}

void describe_as_pointer(llvm::Argument& pointer, const ArgumentSignature& argument) {
  llvm::LLVMContext& context = pointer.getContext();
  llvm::Function& kernel = *pointer.getParent();
  const unsigned index = pointer.getArgNo();
  kernel.setAttributes(kernel.getAttributes().removeParamAttributes(context, index));
  pointer.addAttr(llvm::Attribute::getWithAlignment(context, llvm::Align(argument.size)));
  pointer.addAttr(
      llvm::Attribute::get(context, element_bytes_attribute, std::to_string(argument.size)));
  const llvm::MDNode* const old = kernel.getMetadata("kernel_arg_type_qual");
  llvm::SmallVector<llvm::Metadata*> qualifiers(old->op_begin(), old->op_end());
  qualifiers[index] = llvm::MDString::get(context, "const");
  kernel.setMetadata("kernel_arg_type_qual", llvm::MDNode::get(context, qualifiers));
}

llvm::Function& with_loaded_argument(llvm::Function& original, unsigned index,
                                     const ArgumentSignature& argument) {
  llvm::LLVMContext& context = original.getContext();
  std::vector<llvm::Type*> types = original.getFunctionType()->params();
  types[index] = llvm::PointerType::get(context, global_space);
  llvm::Function& made = with_parameters(original, types);
  describe_as_pointer(*made.getArg(index), argument);

  llvm::IRBuilder<> builder(&made.getEntryBlock(),
                            made.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (llvm::DISubprogram* place = made.getSubprogram())
    builder.SetCurrentDebugLocation(llvm::DILocation::get(context, place->getLine(), 0, place));
  for (auto [old, own] : llvm::zip(original.args(), made.args())) {
    own.takeName(&old);
    llvm::Value* value = &own;
    if (own.getArgNo() == index)
      value = builder.CreateAlignedLoad(old.getType(), &own, llvm::Align(argument.size));
    old.replaceAllUsesWith(value);
  }
  original.deleteBody();
  return made;
}

}  // namespace

LoadedArguments loadable_arguments(const LoadedArguments& wanted,
                                   const std::vector<KernelSignature>& kernels) {
  LoadedArguments found;
  for (const KernelSignature& kernel : kernels) {
    for (const ArgumentSignature& argument : kernel.arguments) {
      if (is_to_load(argument, kernel.name, wanted)) found[kernel.name].push_back(argument.name);
    }
  }
  return found;
}

llvm::Function& load_arguments(llvm::Function& kernel, std::vector<ArgumentSignature>& arguments,
                               const LoadedArguments& wanted) {
  llvm::Function* latest = &kernel;
  for (unsigned index = 0; index < arguments.size(); ++index) {
    ArgumentSignature& argument = arguments[index];
    if (!is_to_load(argument, latest->getName().str(), wanted)) continue;
    latest = &with_loaded_argument(*latest, index, argument);
    argument.passing = Passing::global_pointer;
    argument.is_const = true;
  }
  return *latest;
}

}  // namespace clyoke::compiler
