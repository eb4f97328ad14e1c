#include "exec/journal/identity.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <regex>
#include <sstream>
#include <utility>

#include "data/array.h"

namespace clyoke::exec {
namespace {

/// Whether `name` may stand for the values of a float or half buffer.
bool names_floats(const job::Plan& plan, const std::string& name) {
  return std::ranges::any_of(plan.buffers, [&](const job::Buffer& buffer) {
    const bool is_result = buffer.role() != job::Role::input && buffer.role() != job::Role::table;
    return is_result && is_float(buffer.type.scalar) && buffer.type.scalar != Scalar::f64 &&
           (name == buffer.name() || name.starts_with(buffer.name() + "_") ||
            std::ranges::count(buffer.spec->columns, name) > 0);
  });
}

/// 0.1 wrote such a value as an integer.
bool computes_whole_float(const job::Expression& formula, const job::Scope& scope) {
  if (formula.is_name() || job::parse_number(formula.text()) || !formula.is_known(scope)) {
    return false;
  }
  const job::Value value = formula.evaluate(scope);
  const double* real = std::get_if<double>(&value);
  return real != nullptr && std::floor(*real) == *real;
}

/// 0.1 put each file in the place of its `#include`, whatever the conditions around that.
class FirstReleaseText {
 public:
  explicit FirstReleaseText(const job::Folder& job) : job_(job) {}

  std::optional<std::string> of(const job::Folder& folder, const std::string& name) {
    constexpr std::size_t most_files = 10'000;
    constexpr std::size_t deepest = 64;
    const std::optional<std::string> whole = folder.read(name);
    if (!whole) return std::nullopt;
    const std::string shown = folder.display_name(name);
    if (std::ranges::count(open_, shown) > 0 || open_.size() > deepest || ++files_ > most_files) {
      return "";
    }
    open_.push_back(shown);
    std::string lines = whole->substr(whole->starts_with("\xEF\xBB\xBF") ? 3 : 0);
    std::ranges::replace(lines, '\r', '\n');
    std::istringstream stream(lines);
    std::string text;
    for (std::string line; std::getline(stream, line);) text += of_line(line, folder, name) + '\n';
    open_.pop_back();
    const auto once = std::ranges::find(once_, shown);
    if (once == once_.end()) return text;
    return fmt::format("#ifndef CLYOKE_ONCE_{0}\n#define CLYOKE_ONCE_{0}\n{1}#endif\n",
                       once - once_.begin(), text);
  }

 private:
  std::string of_line(const std::string& line, const job::Folder& folder, const std::string& file) {
    // A longer line could overflow the matcher's stack.
    constexpr std::size_t longest = 1000;
    const std::string start = line.substr(0, longest);
    std::smatch match;
    if (!std::regex_search(start, match, directive_)) return line;
    const std::string after = line.substr(match.length());
    if (!match[2].matched) {
      once_.push_back(folder.display_name(file));
      return match.str(1) + after;
    }
    const std::string name = match[3];
    std::optional<std::string> text = match[2] == "<" ? of(library_, name) : std::nullopt;
    if (!text) text = of(folder, std::filesystem::path(file).parent_path() / name);
    if (!text) text = of(job_, name);
    if (!text) text = of(library_, name);
    return text ? match.str(1) + '\n' + *text + after : line;
  }

  const job::Folder& job_;
  job::Folder library_ = job::Folder::embedded("include");
  std::regex directive_{R"(^(\s*)#\s*(?:include\s*(["<])([^">]+)[">]|pragma\s+once\b))"};
  std::vector<std::string> open_;
  std::vector<std::string> once_;
  std::size_t files_ = 0;
};

}  // namespace

std::string text_in_first_release(const job::Folder& folder, const std::string& source) {
  return FirstReleaseText(folder).of(folder, source).value_or("");
}

bool is_earlier_version(std::string_view was, std::string_view is) {
  // A source with includes has two earlier checksums: with them, as in 0.1, and without.
  static constexpr auto earlier_and_now = std::to_array<std::array<std::string_view, 2>>({
      {"2c83e743", "8ef1d094"}, {"d8272688", "66b94687"}, {"a9364b8e", "523e7dee"},
      {"3d232975", "8cc5557d"}, {"c8fc393b", "8cc5557d"}, {"2054eced", "6ef2d557"},
      {"05f150a5", "6ef2d557"}, {"0c8820fd", "fc6a195f"}, {"63302b24", "90787081"},
      {"3ec674da", "00e7168e"}, {"d6f1e10c", "ea443271"}, {"fa6f96ef", "1f77d418"},
      {"c17c2181", "40ab6074"}, {"8267bfd9", "c8b83ede"}, {"8ea89d5c", "c8b83ede"},
      {"06ece716", "93a4fd31"}, {"576ce0c3", "8492d951"}, {"6b3ad0e9", "8492d951"},
      {"2e5101ce", "ddf0ccfa"}, {"292729e1", "ddf0ccfa"}, {"81be9bc7", "1ad47ff4"},
  });
  return std::ranges::count(earlier_and_now, std::array{was, is}) > 0;
}

bool is_cut_otherwise_now(const job::Plan& plan) {
  const job::Cut& cut = plan.cut;
  if (cut.how != job::Cutting::rebased) return cut.how != job::Cutting::for_chunks;
  // Such buffers of a bare kernel were outputs with a row for each record.
  const auto has_new_role = [&](const job::Buffer& buffer) {
    return buffer.spec->is_updated || (plan.spec->is_bare && buffer.role() == job::Role::total);
  };
  return !plan.spec->length_parameter.empty() || std::ranges::any_of(plan.buffers, has_new_role);
}

std::optional<std::string> wrong_in_first_release(const job::Plan& plan,
                                                  const RunOptions& options) {
  const job::Spec& spec = *plan.spec;
  if (!options.where.empty()) {
    const job::Expression condition(options.where, "--where");
    for (const std::string& name : condition.names()) {
      if (names_floats(plan, name)) return "--where on the floats of '" + name + "'";
    }
  }
  for (const auto& [name, formula] : spec.defines) {
    if (computes_whole_float(formula, plan.parameters)) return "the type of " + name;
  }
  if (!spec.is_stream() && !spec.loop && spec.find_parameter("step") != nullptr) {
    return "the value of step";
  }
  return std::nullopt;
}

}  // namespace clyoke::exec
