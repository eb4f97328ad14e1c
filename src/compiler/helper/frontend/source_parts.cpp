#include "compiler/helper/frontend/source_parts.h"

#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>

namespace clyoke::compiler {

std::string list_of_parts(const Source& source, VirtualFiles& files) {
  std::string text;
  for (std::size_t i = 0; i < source.preludes.size(); ++i) {
    const std::string path = fmt::format("/<preludes>/{}", i);
    files.give(path, source.preludes[i]);
    text += fmt::format("#include \"{}\"\n", path);
  }
  for (const std::string& name : source.files) {
    text += fmt::format("#include \"{}\"\n", files.alias_for(name));
  }
  return text;
}

void set_search_path(const Source& source, clang::HeaderSearchOptions& search) {
  search.AddPath(VirtualFiles::built_in_folder, clang::frontend::Angled, false, true);
  for (const auto group : {clang::frontend::Quoted, clang::frontend::Angled}) {
    search.AddPath(VirtualFiles::job_folder, group, false, true);
    for (const std::string& folder : source.include_folders) {
      search.AddPath(folder, group, false, true);
    }
  }
}

std::string error_line(const clang::Diagnostic& diagnostic, const VirtualFiles& files) {
  std::string line;
  if (diagnostic.getLocation().isValid()) {
    const clang::PresumedLoc place =
        diagnostic.getSourceManager().getPresumedLoc(diagnostic.getLocation());
    line = fmt::format("{}:{}:{}: ", files.shown(place.getFilename()), place.getLine(),
                       place.getColumn());
  }
  llvm::SmallString<128> message;
  diagnostic.FormatDiagnostic(message);
  return line + "error: " + message.str().str();
}

}  // namespace clyoke::compiler
