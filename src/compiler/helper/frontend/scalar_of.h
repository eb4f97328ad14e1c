#pragma once

#include <clang/AST/ASTContext.h>

#include <optional>

#include "base/scalar.h"

namespace clyoke::compiler {

std::optional<Scalar> scalar_of(clang::QualType type, const clang::ASTContext& ast);

}  // namespace clyoke::compiler
