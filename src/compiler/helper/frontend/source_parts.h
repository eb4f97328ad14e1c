#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Lex/HeaderSearchOptions.h>

#include <string>

#include "compiler/helper/frontend/virtual_files.h"
#include "compiler/source.h"

// What preprocessing is alike in for both languages.
namespace clyoke::compiler {

/// A text that includes each part of the program.
std::string list_of_parts(const Source& source, VirtualFiles& files);

/// After the includer's own folder, `"name"` tries clyoke's headers last, and `<name>` first.
void set_search_path(const Source& source, clang::HeaderSearchOptions& search);

/// As "file:line:column: error: cause".
std::string error_line(const clang::Diagnostic& diagnostic, const VirtualFiles& files);

}  // namespace clyoke::compiler
