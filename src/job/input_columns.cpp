#include "job/input_columns.h"

#include <algorithm>
#include <filesystem>

#include "data/table_format.h"
#include "job/messages.h"
#include "job/parameters.h"
#include "job/syntax.h"

namespace clyoke::job {
namespace {

bool can_take_columns(const Buffer& buffer) {
  const Content content = declared_content(*buffer.spec);
  return accepts_file(buffer) && (content == Content::numbers || content == Content::lines);
}

/// As `--header` calls the values of a row: y for y_2.
std::string_view without_number(std::string_view name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  return last + 1 < name.size() && last != name.npos && name[last] == '_' ? name.substr(0, last)
                                                                          : name;
}

Words names_of_results(const Plan& plan) {
  Words names = names_of(plan.spec->derived);
  names.emplace_back("line");
  for (const BufferSpec& buffer : plan.spec->buffers) {
    if (buffer.role != Role::output && buffer.role != Role::total && !buffer.is_updated) continue;
    if (buffer.role == Role::total) names.emplace_back("index");
    Words own = buffer.columns;
    own.push_back(buffer.name);
    for (const std::string& name : own) {
      names.push_back(name);
      if (picks_a_record(buffer)) names.push_back(name + "_at");
    }
  }
  return names;
}

/// None if it does not parse, which is reported where it is used.
Words names_in_expression(const std::string& text) try {
  Words names;
  if (text.empty()) return names;
  for (const Node& node : parse_expression(text)) {
    if (node.op == Op::name) names.push_back(std::get<std::string>(node.value));
  }
  return names;
} catch (const ExpressionError&) {
  return {};
}

}  // namespace

void check_uses(const Plan& plan) {
  Words valid;
  for (const Buffer& buffer : plan.buffers) {
    if (can_take_columns(buffer)) valid.push_back(buffer.name());
  }
  for (const auto& [name, column] : plan.options.uses) {
    if (!contains(valid, name)) {
      fail_as(ErrorKind::arguments, "--use names '{}', which is no input or table of {}{}", name,
              "numbers or lines", suggestion(name, valid));
    }
    const Buffer& buffer = plan.buffers[*plan.find_buffer(name)];
    if (buffer.content == Content::lines && chosen_columns(plan, buffer).size() > 1) {
      fail_as(ErrorKind::arguments, "--use gives '{}' several columns, but lines take one", name);
    }
  }
}

bool is_used(const RunOptions& options, const std::string& buffer) {
  return std::ranges::any_of(options.uses, [&](const auto& use) { return use.first == buffer; });
}

std::vector<std::string> chosen_columns(const Plan& plan, const Buffer& buffer) {
  Words columns;
  for (const auto& [name, column] : plan.options.uses) {
    if (name == buffer.name()) columns.push_back(column);
  }
  return columns.empty() ? buffer.spec->columns : columns;
}

bool may_hold_columns(const std::string& file, const RunOptions& options) {
  std::string_view name = file;
  if (contains({".gz", ".zst", ".xz"}, extension_of(name))) name = name.substr(0, name.rfind('.'));
  const std::string extension = extension_of(name);
  const std::string format = !options.input_format.empty() ? options.input_format
                             : extension.empty()           ? ""
                                                           : extension.substr(1);
  std::error_code ignored;
  // The caller's table goes by such a name.
  return contains({"csv", "tsv"}, format) || table_format_of_extension("." + format) ||
         file.starts_with("<table") || std::filesystem::is_directory(file, ignored);
}

PassedNames passed_names(const Plan& plan) {
  const Words results = names_of_results(plan);
  PassedNames passed;
  const auto add = [&](const std::string& name) {
    if (contains(results, name) || contains(results, std::string(without_number(name)))) return;
    if (name == "text" || name == "file") {
      passed.built_in.push_back(name);
    } else if (!name.empty()) {
      passed.all.push_back(name.substr(name.starts_with(input_prefix) ? input_prefix.size() : 0));
    }
  };
  for (const std::string& name : plan.options.columns) add(name);
  for (const Output& output : plan.options.outputs) add(output.name);
  passed.written = passed.all;
  for (const std::string& expression : {plan.options.where, plan.options.by}) {
    for (const std::string& name : names_in_expression(expression)) {
      if (plan.parameters.find(name) == nullptr) add(name);
    }
  }
  return passed;
}

}  // namespace clyoke::job
