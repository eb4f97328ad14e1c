#include "job/setting.h"

#include <toml++/toml.h>

#include <cctype>
#include <map>

#include "job/value.h"

namespace clyoke::job {
namespace {

constexpr std::size_t largest_job_file = std::size_t{256} << 10;
/// toml++ recurses once for each part of a dotted key, and sets no limit of its own.
constexpr std::ptrdiff_t most_dots = 10'000;

Setting setting_from(const toml::node& node, std::string_view key, const std::string& file) {
  Setting setting{.key = std::string(key),
                  .origin = fmt::format("{}:{}", file, node.source().begin.line)};
  if (const auto* map = node.as_table()) {
    // toml++ sorts by key.
    std::multimap<toml::source_position, Setting> by_position;
    for (const auto& [name, child] : *map) {
      by_position.emplace(name.source().begin, setting_from(child, name.str(), file));
    }
    for (auto& [position, child] : by_position) setting.children.push_back(std::move(child));
  } else if (const auto* list = node.as_array()) {
    setting.kind = Setting::Kind::list;
    for (const toml::node& item : *list) setting.children.push_back(setting_from(item, key, file));
  } else if (const auto* text = node.as_string()) {
    setting.kind = Setting::Kind::text;
    setting.text = text->get();
  } else if (const auto* integer = node.as_integer()) {
    setting.kind = Setting::Kind::integer;
    setting.text = std::to_string(integer->get());
  } else if (const auto* real = node.as_floating_point()) {
    setting.kind = Setting::Kind::real;
    setting.text = real_text(real->get());
  } else if (const auto* boolean = node.as_boolean()) {
    setting.kind = Setting::Kind::boolean;
    setting.text = boolean->get() ? "true" : "false";
  } else {
    fail_at(setting.origin, "'{}' cannot be a date or a time", key);
  }
  return setting;
}

void expect_kind(const Setting& setting, Setting::Kind kind, std::string_view what) {
  if (setting.kind != kind) fail_at(setting.origin, "'{}' must be {}", setting.key, what);
}

}  // namespace

Setting parse_toml(std::string_view text, const std::string& file_name) {
  if (text.size() > largest_job_file || std::ranges::count(text, '.') > most_dots) {
    fail_at(file_name, "a job file may hold at most {} KiB and {} full stops",
            largest_job_file >> 10, most_dots);
  }
  try {
    return setting_from(toml::parse(text), "the job", file_name);
  } catch (const toml::parse_error& error) {
    std::string problem(error.description());
    if (!problem.empty()) problem[0] = static_cast<char>(std::tolower(problem[0]));
    fail_as(ErrorKind::job, "{}:{}: {}", file_name, error.source().begin.line, problem);
  }
}

const Setting* Setting::find(std::string_view child) const {
  expect_kind(*this, Kind::map, "a table such as { key = value }");
  const auto found = std::ranges::find(children, child, &Setting::key);
  return found == children.end() ? nullptr : &*found;
}

const Setting& Setting::require(std::string_view child) const {
  if (const Setting* found = find(child)) return *found;
  fail_at(origin, "'{}' needs the key '{}'", key, child);
}

void Setting::allow_only(const Words& keys) const {
  expect_kind(*this, Kind::map, "a table such as { key = value }");
  for (const Setting& child : children) index_among(keys, child.key, "key", child.origin);
}

const std::string& Setting::as_text() const {
  expect_kind(*this, Kind::text, "text in quotes");
  return text;
}

std::int64_t Setting::as_integer() const {
  expect_kind(*this, Kind::integer, "a whole number");
  return std::stoll(text);
}

Expression Setting::as_expression() const {
  if (kind == Kind::list || kind == Kind::map) {
    fail_at(origin, "'{}' must be a number or an expression in quotes", key);
  }
  return {text, origin};
}

std::size_t Setting::as_one_of(const Words& words, std::string_view what) const {
  return index_among(words, as_text(), what, origin);
}

std::span<const Setting> Setting::items() const {
  return kind == Kind::list ? std::span(children) : std::span(this, 1);
}

std::string Setting::text_of(std::string_view child) const {
  const Setting* found = find(child);
  return found != nullptr ? found->as_text() : "";
}

bool Setting::flag_of(std::string_view child) const {
  const Setting* found = find(child);
  if (found != nullptr) expect_kind(*found, Kind::boolean, "true or false");
  return found != nullptr && found->text == "true";
}

std::optional<Expression> Setting::expression_of(std::string_view child) const {
  if (const Setting* found = find(child)) return found->as_expression();
  return std::nullopt;
}

std::vector<Expression> Setting::expressions_of(std::string_view child) const {
  return transformed(items_of(child), &Setting::as_expression);
}

Words Setting::texts_of(std::string_view child) const {
  return transformed(items_of(child), &Setting::as_text);
}

std::span<const Setting> Setting::items_of(std::string_view child) const {
  const Setting* found = find(child);
  return found != nullptr ? found->items() : std::span<const Setting>();
}

std::span<const Setting> Setting::entries_of(std::string_view child) const {
  const Setting* found = find(child);
  if (found == nullptr) return {};
  expect_kind(*found, Kind::map, fmt::format("a table, written [{}]", child));
  return found->children;
}

}  // namespace clyoke::job
