#pragma once

#include <memory>
#include <string>

#include "compiler/analysis.h"
#include "compiler/helper/cuda/program.h"
#include "compiler/helper/frontend/frontend.h"
#include "compiler/rewrite.h"

// From CUDA to the normal form. What comes after that knows no language.
namespace clyoke::compiler::cuda {

Analysis analyse(const Source& source, Host& host);

/// The text of the analysis.
FlatSource flatten(const Source& source, Host& host);

/// A module that holds `kernel` in normal form. Throws ErrorKind::job with the obstacle.
std::unique_ptr<llvm::Module> normal_form_of(const FlatSource& source, const std::string& kernel,
                                             llvm::LLVMContext& context);

/// Throws an `Obstacle` if a kernel in normal form cannot run on the device that `rewrite` is for.
void check_device(llvm::Function& kernel, const Rewrite& rewrite);

}  // namespace clyoke::compiler::cuda
