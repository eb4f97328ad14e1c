#include "compiler/helper/frontend/driver_macros.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>
#include <vector>

#include "compiler/helper/frontend/virtual_files.h"

namespace clyoke::compiler {
namespace {

/// `__has_builtin(x)` is made to expand to `__has_builtin__x`, and so becomes a name like others.
constexpr std::array<llvm::StringRef, 4> queries = {"__has_builtin", "__has_attribute",
                                                    "__has_extension", "__has_feature"};

/// How the driver is asked for `name`.
std::string as_question(llvm::StringRef name) {
  for (const llvm::StringRef query : queries) {
    if (name.consume_front(query.str() + "__")) return query.str() + "(" + name.str() + ")";
  }
  return name.str();
}

bool is_extension(llvm::StringRef name) {
  return name.starts_with("cl_") || name.starts_with("cles_");
}

bool may_be_drivers(llvm::StringRef name) {
  // These are the same on all drivers.
  if (llvm::is_contained<llvm::StringRef>(
          {"__cplusplus", "__CUDACC__", "__CUDA_ARCH__", "__ENDIAN_LITTLE__",
           "__FAST_RELAXED_MATH__", "__OPENCL_CPP_VERSION__", "__kernel_exec"},
          name) ||
      llvm::is_contained(queries, name)) {
    return false;
  }
  const bool is_reserved =
      name.size() > 2 && name[0] == '_' && (name[1] == '_' || llvm::isUpper(name[1]));
  return is_reserved || is_extension(name) || name.starts_with("POCL_") ||
         name.starts_with("FP_FAST_FMA") || name.starts_with("FP_ILOGB") ||
         name.starts_with("CL_DEVICE_") || name.starts_with("CL_VERSION_2") ||
         name.starts_with("CL_VERSION_3");
}

}  // namespace

bool MacroWatcher::is_users(clang::SourceLocation place) const {
  const llvm::StringRef file = sources_.getBufferName(sources_.getSpellingLoc(place));
  return !file.starts_with(VirtualFiles::clang_folder) && file != "<built-in>";
}

void MacroWatcher::note_undefined(llvm::StringRef name, clang::SourceLocation place) {
  if (may_be_drivers(name) && is_users(place)) names_.emplace(name, false);
}

void MacroWatcher::note_output(const clang::Token& token) {
  if (token.isNot(clang::tok::identifier)) return;
  latest_.clear();
  // Any other name is likelier a variable or a function. If it is not, Clang rejects the text.
  const llvm::StringRef name = token.getIdentifierInfo()->getName();
  const bool looks_like_macro = name.starts_with("_") ? name.ends_with("__") : true;
  if (looks_like_macro && llvm::none_of(name, llvm::isLower)) {
    note_undefined(name, token.getLocation());
  }
}

void MacroWatcher::note(const clang::Token& name, const clang::MacroDefinition& macro) {
  const llvm::StringRef text = name.getIdentifierInfo()->getName();
  if (!may_be_drivers(text) || !is_users(name.getLocation())) return;
  const clang::MacroInfo* info = macro.getMacroInfo();
  if (info != nullptr && (info->isBuiltinMacro() || is_users(info->getDefinitionLoc()))) return;
  if (names_.emplace(text, info != nullptr).second) latest_ = text;
}

void MacroWatcher::MacroDefined(const clang::Token& name, const clang::MacroDirective* macro) {
  const llvm::StringRef text = name.getIdentifierInfo()->getName();
  const bool looks_like_guard = macro->getMacroInfo()->tokens_empty() ||
                                text.rtrim('_').ends_with("_H") || text.contains("INCLUDED");
  if (text == latest_ && looks_like_guard && !names_.at(latest_)) names_.erase(latest_);
  latest_.clear();
}

void MacroWatcher::MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                                clang::SourceRange /*range*/,
                                const clang::MacroArgs* /*arguments*/) {
  note(name, macro);
}

void MacroWatcher::Defined(const clang::Token& name, const clang::MacroDefinition& macro,
                           clang::SourceRange /*range*/) {
  note(name, macro);
}

void MacroWatcher::Ifdef(clang::SourceLocation /*place*/, const clang::Token& name,
                         const clang::MacroDefinition& macro) {
  note(name, macro);
}

void MacroWatcher::Ifndef(clang::SourceLocation /*place*/, const clang::Token& name,
                          const clang::MacroDefinition& macro) {
  note(name, macro);
}

void MacroWatcher::Elifdef(clang::SourceLocation /*place*/, const clang::Token& name,
                           const clang::MacroDefinition& macro) {
  note(name, macro);
}

void MacroWatcher::Elifndef(clang::SourceLocation /*place*/, const clang::Token& name,
                            const clang::MacroDefinition& macro) {
  note(name, macro);
}

bool DriverMacros::learn(const std::map<std::string, bool>& names) {
  bool was_wrong = false;
  std::vector<std::string> asked;
  std::vector<std::string> questions;
  for (const auto& [name, was_defined] : names) {
    if (!known_.insert(name).second) continue;
    if (is_extension(name)) {
      const bool is_defined = llvm::is_contained(source_.extensions, name);
      if (is_defined) defined_[name] = "1";
      was_wrong = was_wrong || is_defined != was_defined;
    } else {
      asked.push_back(name);
      questions.push_back(as_question(name));
      was_wrong = was_wrong || was_defined;
    }
  }
  const Macros answers = questions.empty() ? Macros() : host_.ask_driver(questions);
  for (const auto& [name, question] : llvm::zip(asked, questions)) {
    if (!answers.contains(question)) continue;
    defined_[name] = answers.at(question);
    was_wrong = true;
  }
  return was_wrong;
}

std::string DriverMacros::for_conditions() const {
  std::string text;
  for (const llvm::StringRef query : queries) {
    text += fmt::format("#undef {0}\n#define {0}(name) {0}__##name\n", query.str());
  }
  for (const std::string& name : known_) {
    text += fmt::format("#undef {}\n", name);
    if (defined_.contains(name)) text += fmt::format("#define {} {}\n", name, defined_.at(name));
  }
  return text;
}

std::string DriverMacros::for_code() const {
  std::string text;
  for (const auto& [name, value] : defined_) {
    // Clang declares built-in functions by these, so they must agree with its own options.
    if (is_extension(name) || name.starts_with("__opencl_c_")) continue;
    text += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
  }
  return text;
}

}  // namespace clyoke::compiler
