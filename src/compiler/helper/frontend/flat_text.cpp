#include "compiler/helper/frontend/flat_text.h"

#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Lexer.h>
#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include <vector>

namespace clyoke::compiler {
namespace {

constexpr std::size_t largest_program = std::size_t{32} << 20;
constexpr std::size_t most_includes = 10'000;
constexpr std::size_t deepest_include = 64;

/// From its `#` to its line feed.
struct Directive {
  unsigned begin = 0;
  unsigned end = 0;
  /// Its work is done, so the flat text leaves it out.
  bool is_spent = false;
};

bool is_spent(const std::vector<std::string>& words) {
  if (words.empty()) return false;
  if (words[0] == "pragma") return words.size() > 1 && words[1] == "once";
  return llvm::is_contained<llvm::StringRef>(
      {"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif", "include",
       "include_next", "import"},
      words[0]);
}

std::vector<Directive> directives_in(clang::FileID file, const clang::Preprocessor& preprocessor) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  std::vector<Directive> directives;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.isNot(clang::tok::hash) || !token.isAtStartOfLine()) continue;
    const unsigned begin = sources.getFileOffset(token.getLocation());
    std::vector<std::string> words;
    lexer.setParsingPreprocessorDirective(true);
    for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eod); lexer.LexFromRawLexer(token)) {
      if (words.size() < 2) words.push_back(preprocessor.getSpelling(token));
    }
    directives.push_back({begin, sources.getFileOffset(token.getLocation()), is_spent(words)});
  }
  return directives;
}

}  // namespace

void FlatText::LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                                clang::SrcMgr::CharacteristicKind /*kind*/,
                                clang::FileID /*previous*/, clang::SourceLocation /*place*/) {
  if (reason != LexedFileChangeReason::EnterFile) return;
  inclusions_.try_emplace(file);
  const clang::SourceLocation place = sources_.getIncludeLoc(file);
  if (place.isInvalid()) return;
  const auto [includer, offset] = sources_.getDecomposedExpansionLoc(place);
  inclusions_[includer].included[offset] = file;

  bytes_ += sources_.getFileIDSize(file);
  std::size_t depth = 0;
  for (auto at = place; at.isValid(); at = sources_.getIncludeLoc(sources_.getFileID(at))) ++depth;
  if (bytes_ <= largest_program && inclusions_.size() <= most_includes && depth <= deepest_include)
    return;
  // Clang reads on after any error, so this is what ends it.
  preprocessor_.getHeaderSearchInfo().MarkFileIncludeOnce(*sources_.getFileEntryRefForID(file));
  clang::DiagnosticsEngine& diagnostics = preprocessor_.getDiagnostics();
  diagnostics.Report(place, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0"))
      << fmt::format("a program may have at most {} MiB in {} files, included at most {} deep",
                     largest_program >> 20, most_includes, deepest_include);
}

void FlatText::SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation end) {
  const auto [file, begin] = sources_.getDecomposedLoc(range.getBegin());
  inclusions_[file].skipped[begin] = sources_.getFileOffset(end);
}

bool FlatText::Inclusion::skips(unsigned offset) const {
  const auto after = skipped.upper_bound(offset);
  return after != skipped.begin() && offset < std::prev(after)->second;
}

std::string FlatText::line_mark(clang::FileID file, unsigned offset) const {
  const clang::PresumedLoc place = sources_.getPresumedLoc(sources_.getComposedLoc(file, offset));
  std::string mark = fmt::format("#line {} \"", place.getLine());
  for (const char letter : files_.shown(place.getFilename())) {
    // A '?' could begin a trigraph.
    if (letter == '"' || letter == '\\' || letter == '?') mark += '\\';
    const auto code = static_cast<unsigned char>(letter);
    mark += code < ' ' || code > '~' ? fmt::format("\\{:03o}", code) : std::string(1, letter);
  }
  return mark + "\"\n";
}

void FlatText::write_file(clang::FileID file, std::string& text) const {
  const llvm::StringRef whole = sources_.getBufferData(file);
  const Inclusion& inclusion = inclusions_.at(file);
  unsigned done = 0;
  bool needs_mark = true;
  const auto copy_up_to = [&](unsigned end) {
    const llvm::StringRef part = whole.slice(done, end);
    if (inclusion.skips(done)) {
      if (!needs_mark) text.append(part.count('\n'), '\n');
    } else if (!needs_mark || !part.trim().empty()) {
      if (needs_mark) text += "\n" + line_mark(file, done);
      needs_mark = false;
      text += part;
    }
    done = end;
  };
  for (const Directive& directive : directives_in(file, preprocessor_)) {
    if (!directive.is_spent) continue;
    copy_up_to(directive.begin);
    if (!needs_mark) text.append(whole.slice(done, directive.end).count('\n'), '\n');
    done = directive.end;
    const auto included = inclusion.included.lower_bound(directive.begin);
    if (included == inclusion.included.end() || included->first > directive.end) continue;
    write_file(included->second, text);
    needs_mark = true;
    ++done;
  }
  copy_up_to(static_cast<unsigned>(whole.size()));
}

std::string FlatText::write() const {
  std::string text;
  write_file(sources_.getMainFileID(), text);
  return text + "\n";
}

}  // namespace clyoke::compiler
