#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/helper/cuda/program.h"

// What a CUDA kernel goes through before `normalize`, in this order. Each may throw an `Obstacle`.
namespace clyoke::compiler::cuda {

void resolve_calls(llvm::Function& kernel);
/// Part of `resolve_calls`.
void split_structs(llvm::Function& kernel);
void check_assembly(llvm::Function& kernel);
void lower_built_ins(llvm::Function& kernel);
/// Replaces the function by one that has the kernel's name, and returns that one's arguments.
std::vector<ArgumentSignature> bind_arguments(llvm::Function& function, const Kernel& kernel,
                                              const std::map<std::string, Variable>& variables,
                                              const std::vector<std::string>& given_names);
void join_ids(llvm::Function& kernel);

/// Whether one of the `names` is that of an argument that stands for the variable.
bool is_named(const Variable& variable, const std::vector<std::string>& names);

}  // namespace clyoke::compiler::cuda
