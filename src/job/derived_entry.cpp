#include <algorithm>

#include "job/buffer_kinds.h"
#include "job/job_file.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

Words buffers_of(const Spec& spec, Role role, bool may_be_lines) {
  Words names;
  for (const BufferSpec& buffer : spec.buffers) {
    const Content content = declared_content(buffer);
    const bool fits = content == Content::numbers || (may_be_lines && content == Content::lines);
    if (buffer.role == role && fits) names.push_back(buffer.name);
  }
  return names;
}

void check_operands(const Expression& formula, const Spec& spec) {
  const Words outputs = buffers_of(spec, Role::output, false);
  Words valid = names_of(spec.parameters);
  valid.insert(valid.end(), outputs.begin(), outputs.end());
  for (const std::string& name : formula.names()) {
    if (contains(valid, name)) continue;
    formula.fail(fmt::format("'{}' is neither an output of numbers nor a parameter{}", name,
                             suggestion(name, valid)));
  }
  if (std::ranges::none_of(outputs, [&](const std::string& it) { return formula.reads(it); })) {
    formula.fail("a derived column must read an output");
  }
}

}  // namespace

DerivedSpec read_derived(const Setting& entry, const Spec& spec) {
  entry.allow_only({"value", "table", "row", "about"});
  const Setting* table = entry.find("table");
  const bool has_table = table != nullptr;
  if ((entry.find("value") != nullptr) == has_table ||
      (entry.find("row") != nullptr) != has_table) {
    fail_at(entry.origin, "'{}' needs either a 'value', or a 'table' and a 'row'", entry.key);
  }
  if (contains({"file", "line", "text", "index"}, entry.key)) {
    fail_at(entry.origin, "'{}' is a built-in column, so this one needs another name", entry.key);
  }
  DerivedSpec column{entry.key, entry.text_of("about"),
                     entry.require(has_table ? "row" : "value").as_expression()};
  check_operands(column.formula, spec);
  if (has_table) {
    const Words tables = buffers_of(spec, Role::table, true);
    column.table = tables[table->as_one_of(tables, "table of lines or numbers")];
  }
  return column;
}

}  // namespace clyoke::job
