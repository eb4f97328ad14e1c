#pragma once

#include <functional>
#include <memory>
#include <string>

#include "compiler/fusion.h"
#include "compiler/helper/frontend/frontend.h"
#include "compiler/rewrite.h"

// The passes in their order, for each request.
namespace clyoke::compiler {

/// Before each step that might crash, `keep_draft` gets what should stand if it does.
Analysis analyse_source(const Source& source, Host& host,
                        const std::function<void(const Analysis&)>& keep_draft);

/// The text of the analysis.
FlatSource flatten(const Source& source, Host& host);

/// A module that holds `kernel` in normal form. Throws the obstacle.
std::unique_ptr<llvm::Module> normal_form_of(const FlatSource& source, const std::string& kernel,
                                             llvm::LLVMContext& context);

RewrittenKernel rewrite_source(const FlatSource& source, const Rewrite& rewrite);
RewrittenKernel rewrite_source(const FlatSource& source, const Fusion& fusion);

}  // namespace clyoke::compiler
