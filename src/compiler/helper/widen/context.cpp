#include "compiler/helper/widen/context.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/helper/normalize/ir.h"

namespace clyoke::compiler {
namespace {

constexpr unsigned most_steps = 12;
/// The instructions that it takes to compute each value from the ids and arguments.
using Steps = llvm::DenseMap<const llvm::Value*, unsigned>;

void note_if_cheap(const llvm::Instruction& instruction, Steps& steps) {
  unsigned count = 1;
  for (const llvm::Value* operand : instruction.operand_values()) {
    if (llvm::isa<llvm::Instruction>(operand))
      count += steps.contains(operand) ? steps[operand] : most_steps;
  }
  const bool is_cheap =
      is_call_of(instruction, "get_local_id") ||
      (instruction.getType()->isIntOrIntVectorTy() && !instruction.mayReadFromMemory() &&
       llvm::isSafeToSpeculativelyExecute(&instruction));
  if (is_cheap && count <= most_steps) steps[&instruction] = count;
}

/// Computes in each block anew what follows from the ids and arguments in a few steps. That spares
/// keeping it, and the driver goes on knowing that a local id is small.
void rematerialize_ids(llvm::Function& form) {
  Steps steps;
  llvm::DenseMap<std::pair<const llvm::BasicBlock*, const llvm::Value*>, llvm::Instruction*> copies;
  const auto localize = [&](const auto& self, llvm::Instruction& user) -> void {
    for (llvm::Use& operand : user.operands()) {
      auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
      if (!steps.contains(operand) || source->getParent() == user.getParent()) continue;
      llvm::Instruction* copy = copies.lookup({user.getParent(), source});
      if (copy == nullptr) {
        copy = copies[{user.getParent(), source}] = source->clone();
        copy->insertBefore(&user);
        steps[copy] = steps.lookup(source);
        self(self, *copy);
      }
      operand.set(copy);
    }
  };
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&form)) {
    for (llvm::Instruction& instruction : *block) {
      if (llvm::isa<llvm::PHINode>(instruction)) continue;
      localize(localize, instruction);
      note_if_cheap(instruction, steps);
    }
  }
}

void repeat_lasting_arrays(llvm::Function& form, llvm::ArrayRef<llvm::BasicBlock*> resumes,
                           std::uint64_t waves) {
  llvm::df_iterator_default_set<llvm::BasicBlock*> before;
  llvm::df_iterator_default_set<llvm::BasicBlock*> after;
  for (llvm::BasicBlock* resume : resumes) {
    llvm::for_each(llvm::inverse_depth_first_ext(resume->getSinglePredecessor(), before),
                   [](auto*) {});
    llvm::for_each(llvm::depth_first_ext(resume, after), [](auto*) {});
  }
  const auto is_any_in = [](const std::vector<llvm::Use*>& uses, const auto& blocks) {
    return llvm::any_of(uses, [&](const llvm::Use* use) {
      return blocks.contains(llvm::cast<llvm::Instruction>(use->getUser())->getParent());
    });
  };
  for (auto& [array, uses] : uses_of_private_arrays(form)) {
    if (is_temporary(*array) || !is_any_in(uses, before) || !is_any_in(uses, after)) continue;
    const std::uint64_t own_bytes = repeat_array(*array, waves);
    for (llvm::Use* use : uses) {
      llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(use->getUser()));
      llvm::Value* start = builder.CreateNSWMul(emit_query(builder, WaveContext::wave_query, 0),
                                                builder.getInt64(own_bytes));
      set_address(*use, {array, builder.CreateAdd(start, address_of(*use).offset)});
    }
  }
}

/// Truth values have no layout in memory.
llvm::Type* stored_type(llvm::Type* type) {
  if (!type->isIntOrIntVectorTy()) return type;
  if (type->isVectorTy()) return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(32) : type;
  return type->getWithNewBitWidth(std::bit_ceil(std::max(type->getIntegerBitWidth(), 8U)));
}

}  // namespace

WaveContext::WaveContext(llvm::Function& form, llvm::ArrayRef<llvm::BasicBlock*> resumes,
                         std::uint64_t waves)
    : waves_(waves) {
  repeat_lasting_arrays(form, resumes, waves);
  separate_addresses(form);
  rematerialize_ids(form);
  run_passes(form, "dce,reg2mem");
  variables_ = all_of_kind<llvm::AllocaInst>(form);
  std::erase_if(variables_, [](const llvm::AllocaInst* it) {
    return is_temporary(*it) || !llvm::isAllocaPromotable(it);
  });
  kept_.resize(variables_.size());
  find_live_variables(form);
}

void WaveContext::find_live_variables(llvm::Function& form) {
  llvm::DenseMap<const llvm::Value*, unsigned> numbers;
  for (const llvm::AllocaInst* variable : variables_) numbers.try_emplace(variable, numbers.size());
  for (const llvm::BasicBlock& block : form) {
    llvm::BitVector& live = live_[&block] = llvm::BitVector(numbers.size());
    llvm::BitVector& written = written_[&block] = llvm::BitVector(numbers.size());
    for (const llvm::Instruction& instruction : llvm::reverse(block)) {
      const auto number = numbers.find(llvm::getLoadStorePointerOperand(&instruction));
      if (number == numbers.end()) continue;
      live[number->second] = llvm::isa<llvm::LoadInst>(instruction);
      if (llvm::isa<llvm::StoreInst>(instruction)) written.set(number->second);
    }
  }
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const llvm::BasicBlock* block : llvm::post_order(&form)) {
      for (const llvm::BasicBlock* next : llvm::successors(block)) {
        llvm::BitVector passing = live_[next];
        passing.reset(written_[block]);
        has_grown = has_grown || passing.test(live_[block]);
        live_[block] |= passing;
      }
    }
  }
}

llvm::Value* WaveContext::slot(llvm::IRBuilder<>& builder, unsigned variable, llvm::Value* wave) {
  llvm::AllocaInst& own = *variables_[variable];
  llvm::Type* type = stored_type(own.getAllocatedType());
  if (kept_[variable] == nullptr) {
    kept_[variable] = llvm::IRBuilder<>(&own).CreateAlloca(llvm::ArrayType::get(type, waves_));
  }
  const std::uint64_t bytes = own.getDataLayout().getTypeAllocSize(type);
  return builder.CreatePtrAdd(kept_[variable], builder.CreateNSWMul(wave, builder.getInt64(bytes)));
}

void WaveContext::restore(llvm::IRBuilder<>& builder, const llvm::BasicBlock* resume,
                          llvm::Value* wave) {
  for (const unsigned variable : live_[resume].set_bits()) {
    llvm::Type* type = variables_[variable]->getAllocatedType();
    llvm::Value* value = builder.CreateLoad(stored_type(type), slot(builder, variable, wave));
    value = type->isIntOrIntVectorTy(1) ? builder.CreateIsNeg(value)
                                        : builder.CreateTruncOrBitCast(value, type);
    builder.CreateStore(value, variables_[variable]);
  }
}

void WaveContext::save(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::BasicBlock*> region,
                       const llvm::BasicBlock* resume, llvm::Value* wave) {
  llvm::BitVector changed;
  for (const llvm::BasicBlock* block : region) changed |= written_[block];
  changed &= live_[resume];
  for (const unsigned variable : changed.set_bits()) {
    llvm::Type* type = variables_[variable]->getAllocatedType();
    llvm::Value* value = builder.CreateSExtOrBitCast(builder.CreateLoad(type, variables_[variable]),
                                                     stored_type(type));
    builder.CreateStore(value, slot(builder, variable, wave));
  }
}

}  // namespace clyoke::compiler
