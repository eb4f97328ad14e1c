#include "fuzz/targets.h"
#include "io/array/arrays.h"
#include "job/job_file.h"
#include "job/options.h"
#include "job/program_text.h"
#include "job/row_condition.h"
#include "support.h"

namespace clyoke::fuzz {

void job_file(std::string_view input) {
  // An embedded folder, so that a made-up `source` cannot name a file of this machine.
  const auto spec = std::make_shared<job::Spec>(
      job::parse_job_file(input, job::Folder::embedded("array"), "job.toml", "sample"));
  decltype(RunOptions::values) values;
  for (const job::BufferSpec& buffer : spec->buffers) {
    const bool is_read = buffer.role == job::Role::input || buffer.role == job::Role::table;
    if (is_read) values.emplace_back(buffer.name, "unopened");
  }
  const job::Plan plan = job::make_plan(spec, {.values = values});
  const job::Target target{.is_cpu = input.size() % 2 == 0, .units = 4, .lanes = 8};
  job::Scope scope(&plan.parameters);
  job::set_tuning(plan, target, scope);
  job::program_source(plan, target, scope);
}

void expression(std::string_view input) {
  job::Scope scope;
  scope.set("a", std::int64_t{-3});
  scope.set("b", ~std::uint64_t{0});
  scope.set("c", 0.25);
  scope.set("w", "float");
  const std::string text(input);
  const auto type = static_cast<Scalar>(input.size() % scalar_names.size());
  const std::string cells = text + std::string(16, '\xff');
  const RecordBatch batch{1, {{type, 1, Bytes::owning(cells)}}};
  test::error_of([&] {
    job::RowCondition(text, {{"x", type}, {"a", Scalar::i64, 0, 8}}, scope).holds(batch, 0);
  });

  const job::Expression whole(text, "sample");
  whole.compared_words();
  for (const job::Expression& part : whole.conjuncts()) {
    test::error_of([&] { part.holds(scope); });
  }
  const job::Value value = whole.evaluate(scope);
  job::encode(value, type, "sample");
  whole.size(scope);
}

void kernel_source(std::string_view input) {
  // An include must not leave the folder.
  for (const std::string_view way_out : {"\"/", "</", ".."}) {
    if (input.find(way_out) != std::string_view::npos) return;
  }
  static const test::TempFolder folder;
  folder.write("a.cl", input);
  folder.write("b.h", input.substr(input.size() / 2));
  job::likely_sources({.folder = job::Folder::on_disk(folder.path())}, {"a.cl"});
}

void option_text(std::string_view input) {
  test::error_of([&] { io::parse_inline_list(input, Scalar::i16, "key"); });
  if (const auto index = job::probe_index(input)) expect(!index->empty());
  const std::vector<std::string> values = job::sweep_values("n", std::string(input));
  expect(!values.empty() && values.size() <= job::most_members);
  for (const std::string& value : values) expect(!value.empty());
}

}  // namespace clyoke::fuzz
