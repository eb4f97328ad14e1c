#include "compiler/helper/normalize/points_to.h"

#include <llvm/IR/Instructions.h>

#include <string>

#include "compiler/helper/normalize/ir.h"
#include "compiler/helper/normalize/obstacle.h"

namespace clyoke::compiler {
namespace {

bool merge_tags(PointsTo::Tags& into, const PointsTo::Tags& more) {
  const auto before = into.size();
  into.insert(more.begin(), more.end());
  return into.size() != before;
}

void require_own_variable(const llvm::GlobalVariable& variable, const llvm::Instruction& user) {
  const std::string name = describe_object(variable).name;
  if (variable.getAddressSpace() == local_space) return;
  if (variable.getAddressSpace() != constant_space || !variable.hasInitializer()) {
    throw Obstacle(user, "the program-scope variable " + name);
  }
  if (variable.getInitializer()->needsRelocation()) {
    throw Obstacle(user, "the table of pointers " + name);
  }
}

}  // namespace

PointsTo::PointsTo(llvm::Function& kernel) {
  for (llvm::Argument& argument : kernel.args()) {
    if (argument.getType()->isPointerTy()) add_object(argument);
  }
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      if (!variable->isStaticAlloca() || variable->isArrayAllocation()) {
        throw Obstacle(instruction, "an array of a variable size");
      }
      add_object(instruction);
    }
    add_constants(instruction);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
      changed |= propagate(instruction);
    }
  }
}

void PointsTo::add_object(llvm::Value& object) {
  if (tags_.contains(&object)) return;
  objects_.push_back(&object);
  tags_[&object] = {static_cast<unsigned>(objects_.size())};
}

void PointsTo::add_constants(llvm::Instruction& user) {
  for (llvm::Value* operand : user.operand_values()) {
    if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(operand)) {
      require_own_variable(*variable, user);
      add_object(*variable);
    } else if (llvm::isa<llvm::ConstantPointerNull>(operand)) {
      tags_[operand] = {0};
    }
  }
}

void PointsTo::require_own_memory(const llvm::Instruction& access) const {
  for (const unsigned tag : tags_of(llvm::getLoadStorePointerOperand(&access))) {
    const unsigned space = tag == 0 ? 0 : object(tag)->getType()->getPointerAddressSpace();
    if (space != private_space && space != local_space) {
      throw Obstacle(access, "a pointer that is kept in a buffer");
    }
  }
}

bool PointsTo::propagate(llvm::Instruction& instruction) {
  if (llvm::isa<llvm::StoreInst, llvm::PtrToIntInst>(instruction)) {
    const llvm::Value* value = instruction.getOperand(0);
    if (!value->getType()->isPointerTy()) return false;
    require_own_memory(instruction);
    return merge_tags(escaped_[value->getType()->getPointerAddressSpace()], tags_of(value));
  }
  if (!instruction.getType()->isPointerTy() || llvm::isa<llvm::AllocaInst>(instruction)) {
    return false;
  }

  Tags sources;
  if (llvm::isa<llvm::LoadInst, llvm::IntToPtrInst>(instruction)) {
    require_own_memory(instruction);
    sources = escaped_[instruction.getType()->getPointerAddressSpace()];
    sources.insert(0);
  } else if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst, llvm::FreezeInst,
                       llvm::AddrSpaceCastInst>(instruction)) {
    for (const llvm::Value* operand : instruction.operand_values()) {
      merge_tags(sources, tags_of(operand));
    }
  } else {
    throw Obstacle(instruction, "a pointer of unknown origin");
  }
  return merge_tags(tags_[&instruction], sources);
}

}  // namespace clyoke::compiler
