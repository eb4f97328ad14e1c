#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/helper/normal_form.h"

// What the passes share for reading and building IR.
namespace clyoke::compiler {

/// SPIR's numbers.
enum AddressSpace : std::uint8_t { private_space, global_space, constant_space, local_space };

/// A list that stays valid while a pass changes the kernel.
template <typename Kind>
std::vector<Kind*> all_of_kind(llvm::Function& kernel) {
  std::vector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (auto* match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  }
  return found;
}

/// Runs LLVM's passes, named as for `opt -passes`.
void run_passes(llvm::Function& kernel, std::string_view pipeline);

/// The first instruction after the kernel's variables.
llvm::Instruction* start_of(llvm::Function& kernel);

bool any_uses_argument(llvm::ArrayRef<llvm::Function*> kernels, unsigned index);

/// A function with those parameters that takes over the name, attributes and body of `original`.
llvm::Function& with_parameters(llvm::Function& original, llvm::ArrayRef<llvm::Type*> types);

void replace_and_erase(llvm::Instruction& old, llvm::Value* replacement);

/// Turns expressions such as `&table[3]` into instructions, so that there is one kind of each.
void expand_constant_expressions(llvm::Function& kernel);

/// What the kernel asks of its launch, such as "get_global_id" in dimension 0.
llvm::Value* emit_query(llvm::IRBuilder<>& builder, std::string_view name, unsigned dimension);
/// The work-item's number in its group, and the number of work-items there.
llvm::Value* emit_local_linear_id(llvm::IRBuilder<>& builder);
llvm::Value* emit_group_size(llvm::IRBuilder<>& builder);

/// `barrier` or `mem_fence`, for local and global memory unless there are `flags`.
void emit_fence(llvm::IRBuilder<>& builder, std::string_view name, llvm::Value* flags = nullptr);
bool is_call_of(const llvm::Instruction& instruction, std::string_view built_in);
bool is_query(const llvm::Instruction& instruction, std::string_view name, unsigned dimension);
bool is_barrier(const llvm::Instruction& instruction);
bool has_barrier(const llvm::Loop& loop);

/// `for (i = begin; i < end; i += step) body(i)`. The builder then stands after the loop.
void emit_loop(llvm::IRBuilder<>& builder, llvm::Value* begin, llvm::Value* end, llvm::Value* step,
               llvm::function_ref<void(llvm::Value*)> body);

/// Asks the driver neither to unroll nor to vectorise the loop that this jump repeats.
void keep_rolled(llvm::Instruction& back_edge);

llvm::AllocaInst* emit_temporary(llvm::IRBuilder<>& builder, llvm::Type* type);
bool is_temporary(const llvm::Value& value);

/// Whether a file, as messages call it, is clyoke's and not the user's.
bool is_own_header(llvm::StringRef file);

/// An address in normal form.
struct Address {
  llvm::Value* object = nullptr;
  llvm::Value* offset = nullptr;
};
Address address_of(llvm::Value* pointer);

/// Gives an operand an address of its own, which no other instruction shares.
void set_address(llvm::Use& operand, const Address& address);

/// Does that for all. An address that is computed right before its one use never needs a phi.
void separate_addresses(llvm::Function& kernel);

/// The operands that point into each private array.
llvm::MapVector<llvm::AllocaInst*, std::vector<llvm::Use*>> uses_of_private_arrays(
    llvm::Function& kernel);
/// Makes room for `count` of it. Returns the bytes from one to the next.
std::uint64_t repeat_array(llvm::AllocaInst& array, std::uint64_t count);

/// Of an array or a struct that the source declares. Empty for a pointer argument.
llvm::Type* declared_type(const llvm::Value& object);

}  // namespace clyoke::compiler
