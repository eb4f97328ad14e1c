#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include <map>
#include <set>
#include <string>

#include "compiler/source.h"

namespace clyoke::compiler {

/// Watches the preprocessor for names that only a driver can give a meaning.
class MacroWatcher : public clang::PPCallbacks {
 public:
  explicit MacroWatcher(const clang::Preprocessor& preprocessor)
      : sources_(preprocessor.getSourceManager()) {}

  /// Each with whether it was defined.
  const std::map<std::string, bool>& names() const { return names_; }

  /// For a name that a condition took as 0, and for one that is left after expansion.
  void note_undefined(llvm::StringRef name, clang::SourceLocation place);
  void note_output(const clang::Token& token);

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange range, const clang::MacroArgs* arguments) override;
  void MacroDefined(const clang::Token& name, const clang::MacroDirective* macro) override;
  void Defined(const clang::Token& name, const clang::MacroDefinition& macro,
               clang::SourceRange range) override;
  void Ifdef(clang::SourceLocation place, const clang::Token& name,
             const clang::MacroDefinition& macro) override;
  void Ifndef(clang::SourceLocation place, const clang::Token& name,
              const clang::MacroDefinition& macro) override;
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void Elifdef(clang::SourceLocation place, const clang::Token& name,
               const clang::MacroDefinition& macro) override;
  void Elifndef(clang::SourceLocation place, const clang::Token& name,
                const clang::MacroDefinition& macro) override;

 private:
  bool is_users(clang::SourceLocation place) const;
  void note(const clang::Token& name, const clang::MacroDefinition& macro);

  const clang::SourceManager& sources_;
  std::map<std::string, bool> names_;
  /// The name that was last noted, if that was for the first time.
  std::string latest_;
};

/// What has been learned of the driver's macros.
class DriverMacros {
 public:
  DriverMacros(const Source& source, Host& host) : source_(source), host_(host) {}

  /// Finds out what a `MacroWatcher`'s names stand for. Returns false if Clang had them right.
  bool learn(const std::map<std::string, bool>& names);

  /// The directives that make Clang decide conditions as the driver would.
  std::string for_conditions() const;
  /// Those that matter once the conditions are gone.
  std::string for_code() const;

 private:
  const Source& source_;
  Host& host_;
  std::set<std::string> known_;
  Macros defined_;
};

}  // namespace clyoke::compiler
