#include "compiler/helper/cuda/variables.h"

#include <fmt/core.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/helper/cuda/steps.h"
#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"

namespace clyoke::compiler::cuda {
namespace {

/// NVPTX's number for `__device__` variables. That for `__shared__` ones is SPIR's too.
constexpr unsigned device_space = 1;

llvm::SetVector<llvm::GlobalVariable*> variables_used_by(llvm::Function& kernel) {
  expand_constant_expressions(kernel);
  llvm::SetVector<llvm::GlobalVariable*> used;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    for (llvm::Value* operand : instruction.operand_values()) {
      if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(operand)) used.insert(variable);
    }
  }
  return used;
}

bool may_be_written(llvm::Value& variable) {
  llvm::SetVector<llvm::Value*> pointers;
  pointers.insert(&variable);
  for (std::size_t next = 0; next < pointers.size(); ++next) {
    for (const llvm::Use& use : pointers[next]->uses()) {
      llvm::User* user = use.getUser();
      if (llvm::isa<llvm::Constant, llvm::LoadInst, llvm::ICmpInst>(user) ||
          (llvm::isa<llvm::MemTransferInst>(user) && use.getOperandNo() == 1)) {
        continue;
      }
      if (!llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst, llvm::PHINode,
                     llvm::SelectInst>(user)) {
        return true;
      }
      pointers.insert(user);
    }
  }
  return false;
}

/// Returns false if it is not one of CUDA's own.
bool place_built_in(llvm::Function& kernel, llvm::GlobalVariable& variable) {
  const char* query = llvm::StringSwitch<const char*>(variable.getName())
                          .Case("threadIdx", "get_local_id")
                          .Case("blockIdx", "get_group_id")
                          .Case("blockDim", "get_local_size")
                          .Case("gridDim", "get_num_groups")
                          .Default(nullptr);
  if (query == nullptr) return false;
  llvm::IRBuilder<> builder(start_of(kernel));
  llvm::Value* copy = emit_temporary(builder, variable.getValueType());
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    builder.CreateStore(
        builder.CreateTrunc(emit_query(builder, query, dimension), builder.getInt32Ty()),
        builder.CreateConstGEP1_32(builder.getInt32Ty(), copy, dimension));
  }
  redirect(variable, *copy);
  return true;
}

void place_as_constant(llvm::GlobalVariable& variable) {
  auto table = std::make_unique<llvm::GlobalVariable>(
      variable.getValueType(), true, llvm::GlobalValue::PrivateLinkage, variable.getInitializer(),
      "", llvm::GlobalValue::NotThreadLocal, constant_space);
  table->setAlignment(variable.getAlign());
  variable.getParent()->insertGlobalVariable(table.get());
  table->takeName(&variable);
  redirect(variable, *table.release());
}

/// The value that all of the variable's numbers start with, or else nothing.
std::string common_value(llvm::GlobalVariable& variable, const ArgumentSignature& argument) {
  if (!variable.hasInitializer() || variable.getInitializer()->isNullValue()) return "0";
  if (!argument.type || argument.type->scalar == Scalar::f16) return "";
  const Scalar scalar = argument.type->scalar;
  const llvm::DataLayout& layout = variable.getDataLayout();
  const auto number_at = [&](std::uint64_t offset) {
    auto* type =
        llvm::Type::getIntNTy(variable.getContext(), static_cast<unsigned>(8 * size_of(scalar)));
    return llvm::dyn_cast_or_null<llvm::ConstantInt>(llvm::ConstantFoldLoadFromConst(
        variable.getInitializer(), type, llvm::APInt(64, offset), layout));
  };
  const llvm::ConstantInt* first = number_at(0);
  for (std::uint64_t at = 0; at < argument.declared_count * argument.size; at += size_of(scalar)) {
    if (first == nullptr || number_at(at) != first) return "";
  }
  if (scalar == Scalar::f32) return fmt::format("{}", double{first->getValue().bitsToFloat()});
  if (scalar == Scalar::f64) return fmt::format("{}", first->getValue().bitsToDouble());
  return name_of(scalar).starts_with('u') ? std::to_string(first->getZExtValue())
                                          : std::to_string(first->getSExtValue());
}

/// For what Clang has made itself, such as a string or the values that a private array starts with.
Variable describe_unlisted(const llvm::GlobalVariable& variable) {
  const std::string name = describe_object(variable).name;
  return {.name = name, .has_initializer = true, .is_fixed = true};
}

}  // namespace

bool is_named(const Variable& variable, const std::vector<std::string>& names) {
  return llvm::any_of(variable.slot.parts, [&](const Slot::Part& part) {
    return llvm::is_contained(names, part.signature.name);
  });
}

void redirect(llvm::GlobalVariable& variable, llvm::Value& place) {
  for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) continue;
    auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    llvm::IRBuilder<> builder(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user);
    if (llvm::isa<llvm::AddrSpaceCastInst>(user)) {
      replace_and_erase(*user, builder.CreateAddrSpaceCast(&place, user->getType()));
    } else {
      use.set(builder.CreateAddrSpaceCast(&place, variable.getType()));
    }
  }
}

std::vector<std::pair<llvm::GlobalVariable*, Slot>> place_variables(
    llvm::Function& kernel, const std::map<std::string, Variable>& variables,
    const std::vector<std::string>& given_names) {
  std::vector<std::pair<llvm::GlobalVariable*, Slot>> rest;
  for (llvm::GlobalVariable* global : variables_used_by(kernel)) {
    if (place_built_in(kernel, *global)) continue;
    const auto listed = variables.find(global->getName().str());
    Variable variable = listed != variables.end() ? listed->second : describe_unlisted(*global);
    global->setName(variable.name);
    const bool is_written = global->getAddressSpace() == device_space && !global->isConstant() &&
                            may_be_written(*global);
    if (global->getAddressSpace() == local_space && !global->isDeclaration()) continue;
    if (is_written && !variable.slot.is_in_buffer) {
      throw Obstacle(*llvm::cast<llvm::Instruction>(
                         *llvm::find_if(global->users(), llvm::IsaPred<llvm::Instruction>)),
                     fmt::format("changing '{}', which holds a pointer", variable.name));
    }
    if (variable.has_initializer && global->hasInitializer() && !is_written &&
        !is_named(variable, given_names)) {
      place_as_constant(*global);
      continue;
    }
    if (variable.slot.is_in_buffer) {
      ArgumentSignature& argument = variable.slot.parts.front().signature;
      argument.initial_value = common_value(*global, argument);
    }
    rest.emplace_back(global, std::move(variable.slot));
  }
  return rest;
}

}  // namespace clyoke::compiler::cuda
