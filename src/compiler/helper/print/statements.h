#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>

#include <string>

#include "compiler/helper/print/spelling.h"

// The parts of the printer. Each may throw `Unprintable`.
namespace clyoke::compiler {

/// The statement for an instruction that only computes.
std::string print_computation(Spelling& spelling, const llvm::Instruction& instruction);

/// The statement for a load, a store, an atomic, a memcpy or a memset.
std::string print_access(Spelling& spelling, const llvm::Instruction& instruction);

/// The statement for an atomicrmw or a cmpxchg.
std::string print_atomic(Spelling& spelling, const llvm::Instruction& atomic);

/// Inline PTX for a call of `warp_calls.h`.
std::string print_warp_call(Spelling& spelling, const llvm::CallInst& call);

/// For inline assembly. If it has several outputs, each has a variable.
std::string print_assembly(Spelling& spelling, const llvm::CallInst& call);
std::string assembly_output(Spelling& spelling, const llvm::CallInst& call, unsigned index);

/// The statement for any other call.
std::string print_call(Spelling& spelling, const llvm::CallInst& call);

std::string parameter_type(Spelling& spelling, const llvm::Argument& argument);
std::string print_parameter(Spelling& spelling, const llvm::Argument& argument);
/// The kernel's attributes, name and parameters.
std::string print_head(Spelling& spelling, const llvm::Function& kernel, const std::string& name,
                       llvm::ArrayRef<const llvm::Argument*> arguments);
std::string print_declaration(Spelling& spelling, const llvm::AllocaInst& variable);
std::string print_declaration(Spelling& spelling, llvm::GlobalVariable& variable);

}  // namespace clyoke::compiler
