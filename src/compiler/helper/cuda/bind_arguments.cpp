// Before: __constant__ float gain;  extern __shared__ float tile[];  k(float* x, Box b), which
// reads
//         threadIdx
// After:  k(global float* x, int b_size, global int* b_ids, float gain, local float* tile), which
// asks
//         for get_local_id
//
// Each object gets its address space of SPIR. Pointers into it stay generic, until `lower_pointers`
// has found their objects.

#include <fmt/core.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/cuda/variables.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"

namespace clyoke::compiler::cuda {
namespace {

/// Every device takes this many.
constexpr int most_constant_arguments = 8;

llvm::Type* argument_type(const ArgumentSignature& argument, llvm::LLVMContext& context) {
  if (argument.passing == Passing::global_pointer)
    return llvm::PointerType::get(context, global_space);
  if (argument.passing == Passing::local_pointer)
    return llvm::PointerType::get(context, local_space);
  if (argument.passing == Passing::constant_pointer) {
    return llvm::PointerType::get(context, constant_space);
  }
  if (!argument.type) return llvm::PointerType::get(context, private_space);
  if (argument.type->scalar == Scalar::f32) return llvm::Type::getFloatTy(context);
  if (argument.type->scalar == Scalar::f64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, static_cast<unsigned>(8 * argument.size));
}

void describe(llvm::Argument& argument, const Slot::Part& part) {
  llvm::LLVMContext& context = argument.getContext();
  argument.setName(part.signature.name);
  if (!argument.getType()->isPointerTy()) return;
  argument.addAttr(llvm::Attribute::getWithAlignment(context, llvm::Align(part.alignment)));
  if (part.signature.passing == Passing::value) {
    argument.addAttr(llvm::Attribute::getWithByValType(
        context, llvm::ArrayType::get(llvm::Type::getInt8Ty(context), part.signature.size)));
  } else {
    argument.addAttr(llvm::Attribute::get(context, element_bytes_attribute,
                                          std::to_string(part.signature.size)));
  }
}

class ArgumentBinder {
 public:
  explicit ArgumentBinder(llvm::Function& old) : old_(old), builder_(old.getContext()) {}

  /// `target` is one of the function's own arguments, or a variable.
  void add(llvm::Value& target, const Slot& slot) {
    // All arrays of dynamic size begin at the same place.
    const auto shared = llvm::find_if(parts_, [&](const Slot::Part& it) {
      return it.signature.passing == Passing::local_pointer && slot.is_in_buffer &&
             slot.parts.front().signature.passing == Passing::local_pointer;
    });
    bindings_.push_back({&target, slot, static_cast<unsigned>(shared - parts_.begin())});
    if (shared != parts_.end()) return;
    for (Slot::Part part : slot.parts) {
      Passing& passing = part.signature.passing;
      if (passing == Passing::constant_pointer && ++constants_ > most_constant_arguments) {
        passing = Passing::global_pointer;
      }
      parts_.push_back(std::move(part));
    }
  }

  std::vector<ArgumentSignature> bind(const std::string& name) {
    create_kernel();
    for (const Binding& binding : bindings_) {
      llvm::Value* value = assemble(binding);
      if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(binding.target)) {
        redirect(*variable, *value);
      } else {
        binding.target->replaceAllUsesWith(value);
      }
    }
    run_passes(*kernel_, "sroa<preserve-cfg>,early-cse,instsimplify,simplifycfg,adce");
    drop_unused_members();
    old_.setName("");
    if (llvm::GlobalValue* namesake = old_.getParent()->getNamedValue(name)) namesake->setName("");
    kernel_->setName(name);
    return signatures();
  }

 private:
  struct Binding {
    llvm::Value* target = nullptr;
    Slot slot;
    unsigned first_part = 0;
  };

  void create_kernel() {
    std::vector<llvm::Type*> types;
    types.reserve(parts_.size());
    for (const Slot::Part& part : parts_) {
      types.push_back(argument_type(part.signature, old_.getContext()));
    }
    kernel_ = llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), types, false),
                                     llvm::Function::ExternalLinkage, "", old_.getParent());
    kernel_->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
    kernel_->setSubprogram(old_.getSubprogram());
    kernel_->setIsNewDbgInfoFormat(old_.IsNewDbgInfoFormat);
    for (llvm::Argument& argument : kernel_->args())
      describe(argument, parts_[argument.getArgNo()]);
    kernel_->splice(kernel_->end(), &old_);
    old_.deleteBody();
    builder_.SetInsertPoint(start_of(*kernel_));
  }

  llvm::Value* generic(llvm::Value* value) {
    return value->getType()->isPointerTy()
               ? builder_.CreateAddrSpaceCast(value, builder_.getPtrTy())
               : value;
  }

  /// What stands for the target in the new kernel.
  llvm::Value* assemble(const Binding& binding) {
    auto* parameter = llvm::dyn_cast<llvm::Argument>(binding.target);
    const std::vector<Slot::Part>& parts = binding.slot.parts;
    const bool is_struct = parts.size() == 1 && !parts[0].signature.type &&
                           parts[0].signature.passing == Passing::value;
    if (binding.slot.is_in_buffer || is_struct) return generic(kernel_->getArg(binding.first_part));
    if (parameter != nullptr && !parameter->hasByValAttr()) {
      llvm::Argument* argument = kernel_->getArg(binding.first_part);
      if (parameter->hasNoAliasAttr()) argument->addAttr(llvm::Attribute::NoAlias);
      return parameter->getType()->isIntegerTy(1) ? builder_.CreateIsNotNull(argument)
                                                  : generic(argument);
    }
    llvm::BasicBlock& entry = kernel_->getEntryBlock();
    llvm::AllocaInst* copy =
        llvm::IRBuilder<>(&entry, entry.begin())
            .CreateAlloca(declared_type(*binding.target), nullptr, binding.target->getName());
    copy->setAlignment(std::max(copy->getAlign(), llvm::Align(16)));
    for (unsigned index = 0; index < parts.size(); ++index) {
      builder_.CreateAlignedStore(
          generic(kernel_->getArg(binding.first_part + index)),
          builder_.CreatePtrAdd(copy, builder_.getInt64(parts[index].offset)),
          llvm::commonAlignment(copy->getAlign(), parts[index].offset));
    }
    return copy;
  }

  /// Nobody should have to give a value to a member that the kernel never reads.
  void drop_unused_members() {
    llvm::ValueToValueMapTy dropped;
    for (const Binding& binding : llvm::reverse(bindings_)) {
      if (!binding.slot.is_split) continue;
      for (auto index = binding.first_part + binding.slot.parts.size();
           index-- > binding.first_part;) {
        llvm::Argument* argument = kernel_->getArg(static_cast<unsigned>(index));
        if (!argument->use_empty()) continue;
        dropped[argument] = llvm::PoisonValue::get(argument->getType());
        parts_.erase(parts_.begin() + static_cast<std::ptrdiff_t>(index));
      }
    }
    if (dropped.empty()) return;
    llvm::Function* copy = llvm::CloneFunction(kernel_, dropped);
    kernel_->deleteBody();
    kernel_ = copy;
  }

  std::vector<ArgumentSignature> signatures() {
    std::vector<ArgumentSignature> all;
    std::vector<llvm::Metadata*> qualifiers;
    for (const Slot::Part& part : parts_) {
      const ArgumentSignature& argument = part.signature;
      if (std::ranges::count(all, argument.name, &ArgumentSignature::name) > 0) {
        throw Obstacle(*start_of(*kernel_),
                       fmt::format("a kernel that takes two parameters or variables called '{}'",
                                   argument.name));
      }
      all.push_back(argument);
      qualifiers.push_back(
          llvm::MDString::get(old_.getContext(), argument.is_const ? "const" : ""));
    }
    kernel_->setMetadata("kernel_arg_type_qual", llvm::MDNode::get(old_.getContext(), qualifiers));
    return all;
  }

  llvm::Function& old_;
  llvm::Function* kernel_ = nullptr;
  llvm::IRBuilder<> builder_;
  std::vector<Binding> bindings_;
  std::vector<Slot::Part> parts_;
  int constants_ = 0;
};

}  // namespace

std::vector<ArgumentSignature> bind_arguments(llvm::Function& function, const Kernel& kernel,
                                              const std::map<std::string, Variable>& variables,
                                              const std::vector<std::string>& given_names) {
  ArgumentBinder binder(function);
  for (llvm::Argument& parameter : function.args()) {
    binder.add(parameter, kernel.parameters.at(parameter.getArgNo()));
  }
  for (const auto& [variable, slot] : place_variables(function, variables, given_names)) {
    binder.add(*variable, slot);
  }
  return binder.bind(kernel.name);
}

}  // namespace clyoke::compiler::cuda
