#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include <memory>
#include <string>

#include "compiler/analysis.h"
#include "compiler/helper/frontend/virtual_files.h"

namespace clyoke::compiler {

/// Clang, set up to read `text` in that dialect, with all warnings off.
std::unique_ptr<clang::CompilerInstance> make_clang(
    const std::string& text, const Dialect& dialect,
    const llvm::IntrusiveRefCntPtr<VirtualFiles>& files, clang::DiagnosticConsumer& diagnostics);

}  // namespace clyoke::compiler
