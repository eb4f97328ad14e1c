#pragma once

#include <clang/AST/Decl.h>

#include "compiler/helper/cuda/program.h"

// The arguments that stand for what CUDA's host code would pass or copy. A small struct becomes its
// members, so `Grid g` gives `g_width` and `g_cells`.
namespace clyoke::compiler::cuda {

Slot describe_parameter(const clang::ParmVarDecl& parameter);
Variable describe_variable(const clang::VarDecl& variable);

}  // namespace clyoke::compiler::cuda
