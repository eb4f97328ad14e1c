#include <optional>

#include "job/messages.h"
#include "job/program_text.h"

namespace clyoke::job {
namespace {

constexpr std::size_t largest_program = std::size_t{32} << 20;
constexpr std::size_t deepest_include = 64;
constexpr std::size_t most_includes = 10'000;
constexpr std::string_view spacing = " \t";

/// Follows comments, strings and continued lines, to tell which lines are directives.
class LineScanner {
 public:
  /// Whether a directive could begin here.
  bool is_between_lines() const { return !in_block_comment_ && !is_continued_; }

  /// The next line with its comments blanked, or nothing if it continues the one before.
  std::string code_of(std::string_view line) {
    std::string code(line);
    for (std::size_t i = 0; i < line.size();) {
      const bool was_comment = in_block_comment_ || in_line_comment_;
      const std::size_t length = advance(line.substr(i));
      if (was_comment || in_block_comment_ || in_line_comment_) {
        code.replace(i, length, length, ' ');
      }
      i += length;
    }
    if (is_continued_) code.clear();
    is_continued_ = line.ends_with('\\');
    if (!is_continued_) {
      in_line_comment_ = false;
      quote_ = 0;
    }
    return code;
  }

 private:
  std::size_t advance(std::string_view rest) {
    if (in_line_comment_) return rest.size();
    if (in_block_comment_) {
      in_block_comment_ = !rest.starts_with("*/");
      return in_block_comment_ ? 1 : 2;
    }
    if (quote_ != 0) {
      if (rest.front() == quote_) quote_ = 0;
      return rest.front() == '\\' && rest.size() > 1 ? 2 : 1;
    }
    if (rest.front() == '"' || rest.front() == '\'') quote_ = rest.front();
    in_line_comment_ = rest.starts_with("//");
    in_block_comment_ = rest.starts_with("/*");
    return in_block_comment_ ? 2 : 1;
  }

  bool in_block_comment_ = false;
  bool in_line_comment_ = false;
  bool is_continued_ = false;
  char quote_ = 0;
};

/// `#keyword operand`, at the columns `begin` to `end`.
struct Directive {
  std::string keyword;
  std::string operand;
  std::size_t begin = 0;
  std::size_t end = 0;
};

Directive directive_in(const std::string& code) {
  const auto skip = [&](std::string_view letters, std::size_t from) {
    return std::min(code.find_first_not_of(letters, from), code.size());
  };
  const std::size_t begin = skip(spacing, 0);
  if (code[begin] != '#') return {};
  const std::size_t keyword = skip(spacing, begin + 1);
  const std::size_t gap = skip("abcdefghijklmnopqrstuvwxyz", keyword);
  const std::size_t end = code.find_last_not_of(spacing) + 1;
  const std::size_t operand = std::min(skip(spacing, gap), end);
  return {code.substr(keyword, gap - keyword), code.substr(operand, end - operand), begin, end};
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string line_mark(std::size_t line, std::string_view file) {
  std::string mark = fmt::format("#line {} \"", line);
  for (const char letter : file) {
    // A '?' could begin a trigraph.
    if (letter == '"' || letter == '\\' || letter == '?') mark += '\\';
    const auto code = static_cast<unsigned char>(letter);
    mark += code < ' ' ? fmt::format("\\{:03o}", code) : std::string(1, letter);
  }
  return mark + "\"\n";
}

struct SourceFile {
  const Folder* folder;
  std::string name;
  std::string text;
};

std::optional<SourceFile> open_source(const Folder& folder, const std::string& name) {
  auto text = folder.read(name);
  if (!text) return std::nullopt;
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  return SourceFile{&folder, name, std::move(*text)};
}

class Expander {
 public:
  explicit Expander(const Folder& job) : job_(job) {}

  std::string expand(const SourceFile& file) {
    const std::string shown = file.folder->display_name(file.name);
    // Its guard would make a file that includes itself empty.
    if (contains(open_files_, shown)) return "";
    open_files_.push_back(shown);
    bytes_ += file.text.size();
    if (open_files_.size() > deepest_include || bytes_ > largest_program ||
        ++includes_ > most_includes) {
      fail_at(shown, "a program may have at most {} MiB in {} files, included at most {} deep",
              largest_program >> 20, most_includes, deepest_include);
    }
    std::string text = expand_lines(file, shown);
    open_files_.pop_back();

    // Only the compiler knows which #if blocks count, so `#pragma once` becomes a guard.
    const auto once = std::ranges::find(once_files_, shown);
    if (once == once_files_.end()) return text;
    return fmt::format("#ifndef CLYOKE_ONCE_{0}\n#define CLYOKE_ONCE_{0}\n{1}#endif\n",
                       once - once_files_.begin(), text);
  }

 private:
  std::string expand_lines(const SourceFile& file, const std::string& shown) {
    std::string text;
    LineScanner scanner;
    bool needs_mark = true;
    bool has_included = false;
    std::string_view rest = file.text;
    for (std::size_t number = 1; !rest.empty(); ++number) {
      if (needs_mark && scanner.is_between_lines()) {
        text += line_mark(number, shown);
        needs_mark = false;
      }
      const std::string_view line = take_line(rest);
      const Directive directive = directive_in(scanner.code_of(line));
      const std::string_view before = line.substr(0, directive.begin);
      const std::string_view after = line.substr(directive.end);
      if (const auto included = find_included(directive, file)) {
        text +=
            fmt::format("{}\n{}{}{}\n", before, expand(*included), line_mark(number, shown), after);
        has_included = true;
      } else if (directive.keyword == "pragma" && directive.operand == "once") {
        once_files_.push_back(shown);
        text += fmt::format("{}{}\n", before, after);
      } else {
        text.append(line).push_back('\n');
        // The marks in a block that the compiler skips are skipped with it.
        const bool ends_block = directive.keyword == "endif" || directive.keyword == "else" ||
                                directive.keyword == "elif";
        needs_mark = needs_mark || (has_included && ends_block);
      }
    }
    return scanner.is_between_lines() ? text : text + '\n';
  }

  std::optional<SourceFile> find_included(const Directive& directive,
                                          const SourceFile& from) const {
    const std::string& operand = directive.operand;
    if (directive.keyword != "include" || operand.size() < 3) return std::nullopt;
    const bool is_angled = operand.front() == '<' && operand.back() == '>';
    if (!is_angled && (operand.front() != '"' || operand.back() != '"')) return std::nullopt;
    const std::string name = operand.substr(1, operand.size() - 2);
    if (is_angled) {
      if (auto file = open_source(library_, name)) return file;
    }
    const auto beside = std::filesystem::path(from.name).parent_path() / name;
    if (auto file = open_source(*from.folder, beside.string())) return file;
    if (auto file = open_source(job_, name)) return file;
    return open_source(library_, name);
  }

  const Folder& job_;
  Folder library_ = Folder::embedded("include");
  Words open_files_;
  Words once_files_;
  std::size_t bytes_ = 0;
  std::size_t includes_ = 0;
};

}  // namespace

std::string expand_sources(const Folder& folder, const std::vector<std::string>& sources,
                           std::string_view origin) {
  Expander expander(folder);
  std::string text;
  for (const std::string& name : sources) {
    const auto file = open_source(folder, name);
    if (!file) {
      fail_at(origin, "there is no source file {}{}", folder.display_name(name),
              nearest_spelling(name, folder.kernel_files()));
    }
    text += expander.expand(*file);
  }
  return text;
}

}  // namespace clyoke::job
