#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "compiler/helper/cuda/program.h"

namespace clyoke::compiler::cuda {

/// Settles each variable that the kernel uses. `threadIdx` and its like become queries, static
/// shared ones become local, and those that keep their initial value become constant. Returns the
/// rest, which arguments must stand for.
std::vector<std::pair<llvm::GlobalVariable*, Slot>> place_variables(
    llvm::Function& kernel, const std::map<std::string, Variable>& variables,
    const std::vector<std::string>& given_names);

/// Points the kernel's uses of a variable elsewhere, whatever the address spaces.
void redirect(llvm::GlobalVariable& variable, llvm::Value& place);

}  // namespace clyoke::compiler::cuda
