#include "exec/iterate/member_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "job/shapes.h"

namespace clyoke::exec {
namespace {

constexpr const char* probes_name = "probes";

/// The series goes to -o probes=FILE, or with the other results into -o DIR/ or as arrays, or else
/// to standard output.
RunOptions options_for_probes(const RunOptions& given) {
  RunOptions options;
  options.standard_output = given.standard_output;
  options.header = given.header;
  for (const Output& output : given.outputs) {
    if (output.name == probes_name) {
      options.outputs = {
          with_names_under(probes_name, {"", output.path, output.receiver, output.array})};
      return options;
    }
  }
  for (const Output& output : given.outputs) {
    if (output.name.empty() && output.array && output.array->receiver)
      options.outputs = {with_names_under(probes_name, output)};
    if (!output.name.empty() || !names_folder(output.path)) continue;
    options.outputs = {{"", std::filesystem::path(output.path) / "probes.tsv"}};
    options.header = true;
  }
  return options;
}

std::vector<Column> saved_columns(const MemberShape& shape, const StepBatch& batch) {
  std::vector<Column> columns;
  for (const std::size_t index : shape.loop.saved()) {
    columns.push_back(packed_column(shape.plan.buffers[index], shape.results[columns.size()].column,
                                    {batch.copies.at(index), shape.job.bytes_in(index)}));
  }
  return columns;
}

std::optional<std::string> find_non_finite(const Result& result, const Column& column) {
  if (!is_float(result.column.type)) return std::nullopt;
  return visit_scalar(result.column.type, [&](auto zero) -> std::optional<std::string> {
    const auto values = column.values.view<decltype(zero)>();
    const auto is_bad = [](auto value) { return !std::isfinite(static_cast<double>(value)); };
    const auto first = std::ranges::find_if(values, is_bad);
    if (first == values.end()) return std::nullopt;
    std::uint64_t flat = first - values.begin();
    Shape index = result.column.row_shape;
    for (std::size_t axis = index.size(); axis-- > 0;) {
      flat /= std::exchange(index[axis], flat % index[axis]);
    }
    index.insert(index.begin(), flat);
    return fmt::format("{}[{}] is {}; {} of its {} values are not finite", result.column.name,
                       fmt::join(index, ","),
                       std::isnan(static_cast<double>(*first)) ? "NaN" : "infinite",
                       std::count_if(first, values.end(), is_bad), values.size());
  });
}

bool is_same_shape(const Result& one, const Result& other) {
  return one.rows == other.rows && one.column.row_shape == other.column.row_shape;
}

}  // namespace

MemberShape::MemberShape(const Stepper& stepper, const Loop& member_loop)
    : job(stepper.job()), plan(job.plan()), loop(member_loop), probes(stepper.probes()) {
  for (const std::size_t index : loop.saved()) {
    results.push_back(whole_result(plan.buffers[index], job.shape(index)));
  }
  series.push_back({{"step", false, Scalar::u64}});
  for (const Probe& probe : probes) {
    const job::Buffer& buffer = plan.buffers[probe.buffer];
    series.push_back({{probe.name, false, buffer.type.scalar, job::scalars_per_element(buffer)}});
  }
  for (const auto& [buffer, size] : stepper.state_sizes()) state_bytes += size;
}

MemberFiles::MemberFiles(const MemberShape& shape, const Members& members, Monitor& monitor,
                         io::ReadContext context)
    : context_(std::move(context)), saving_(shape.plan.options), opened_for_(shape.results) {
  divide_outputs(shape);
  Journal::Files files;
  if (saving_) {
    saved_ = open_saved(shape, "");
    files = saved_->files();
  }
  if (probing_) {
    std::vector<Destination> destinations = plan_destinations(shape.series, {}, *probing_);
    destinations.front().is_in_named_folder = true;
    series_ = std::make_unique<Outputs>(shape.series, destinations, std::nullopt,
                                        shape.plan.parameters, *probing_, context_);
    files.add(series_->files());
  }
  journal_.emplace(members.identity(), files, shape.plan.options, monitor,
                   members.sweep().is_single_run() ? Journal::Scope::run : Journal::Scope::member);
  std::optional<io::Checkpoint> resumed = journal_->take_resumed();
  if (!resumed) return;
  probed_steps_ = resumed->number("probed-steps");
  if (series_) series_->go_on_after(probed_steps_, *resumed);
  start_ = std::make_shared<LoopStart>(std::move(*resumed));
  checkpoint_step_ = start_->step();
  monitor.count_resumed(0, start_->step());
}

void MemberFiles::divide_outputs(const MemberShape& shape) {
  if (!shape.probes.empty()) {
    probing_ = options_for_probes(*saving_);
    std::erase_if(saving_->outputs,
                  [](const Output& output) { return output.name == probes_name; });
    const bool saves_to_screen = saving_->outputs.empty() && !probing_->outputs.empty();
    if ((saving_->outputs.empty() && !saves_to_screen) || shape.results.empty()) saving_.reset();
    if (saving_) saving_->header = false;
  }
  if (!shape.plan.options.snapshot_every) return;
  if (!saving_ || saving_->outputs.empty()) {
    throw Error(ErrorKind::arguments,
                "--snapshot-every writes files: give -o DIR/ or -o NAME=FILE");
  }
  if (std::ranges::any_of(saving_->outputs, &Output::is_memory)) {
    throw Error(ErrorKind::arguments,
                "snapshots are numbered files, so they cannot go to the caller's memory: give each "
                "output a path");
  }
}

std::unique_ptr<Outputs> MemberFiles::open_saved(const MemberShape& shape,
                                                 const std::string& suffix,
                                                 const Outputs* earlier) const {
  std::vector<Destination> destinations =
      plan_destinations(shape.results, shape.plan.spec->columns, *saving_);
  for (Destination& destination : destinations) {
    if (suffix.empty() || io::is_written_in_place(destination.path)) continue;
    std::filesystem::path path = destination.path;
    destination.path =
        path.replace_filename(path.stem().string() + suffix + path.extension().string());
  }
  return std::make_unique<Outputs>(shape.results, destinations, std::nullopt, shape.plan.parameters,
                                   *saving_, context_, earlier);
}

bool MemberFiles::take(const MemberShape& shape, const StepBatch& batch, std::size_t live_members) {
  journal_->begin();
  furthest_step_ = std::max(furthest_step_, batch.end);
  write_probes(shape, batch);
  if (shape.loop.is_snapshot(batch.end)) write_snapshot(shape, batch);
  if (!batch.state.empty() && batch.end > checkpoint_step_) {
    checkpoint_step_ = batch.end;
    io::Checkpoint checkpoint = checkpoint_of(shape.job, batch);
    // A rival may have written the series further.
    checkpoint.set("probed-steps", probed_steps_);
    if (series_) series_->save_to(checkpoint);
    journal_->save(std::move(checkpoint));
  }
  return batch.end == furthest_step_ && journal_->is_due(shape.state_bytes * live_members);
}

void MemberFiles::write_probes(const MemberShape& shape, const StepBatch& batch) {
  if (!series_ || batch.end <= probed_steps_) return;
  const std::uint64_t written = probed_steps_ - batch.begin;
  std::vector<std::uint64_t> steps(batch.end - probed_steps_);
  std::iota(steps.begin(), steps.end(), probed_steps_ + 1);
  RecordBatch rows{steps.size(), {{Scalar::u64, 1, Bytes::borrowing(steps)}}};
  for (std::size_t i = 0; i < shape.probes.size(); ++i) {
    const job::Buffer& buffer = shape.plan.buffers[shape.probes[i].buffer];
    const Bytes values{{batch.probed[i], batch.probed[i].get() + written * buffer.element_size},
                       steps.size() * buffer.element_size};
    rows.columns.push_back(packed_column(buffer, shape.series[i + 1].column, values));
  }
  series_->write(rows);
  probed_steps_ = batch.end;
}

void MemberFiles::write_snapshot(const MemberShape& shape, const StepBatch& batch) {
  if (batch.end <= snapshot_step_) return;
  snapshot_step_ = batch.end;
  const std::unique_ptr<Outputs> snapshot = open_saved(
      shape, fmt::format("-{:0{}}", batch.end, std::to_string(shape.loop.steps()).size()));
  snapshot->complete(saved_columns(shape, batch));
  snapshot->publish();
  for (const auto& file : snapshot->files().open) {
    if (file->partial() != nullptr) journal_->rely_on({file->partial()->target()});
  }
}

MemberOutcome MemberFiles::finish(const MemberShape& shape, const LoopEnd& end) {
  const std::vector<Column> columns = saved_columns(shape, *end.last);
  if (saved_) {
    // Tuning values can size a state, so the winner's may differ from the first to start.
    if (!std::ranges::equal(opened_for_, shape.results, is_same_shape)) {
      saved_ = open_saved(shape, "", saved_.get());
    }
    saved_->complete(columns);
  }
  if (series_) series_->complete({});

  MemberOutcome outcome{end.last->end, end.last->stepping_s, end.failed_to_converge, end.last_test};
  outcome.files = journal_->publish();
  outcome.had_checkpoint = journal_->has_checkpoint();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (auto warning = find_non_finite(shape.results[i], columns[i])) {
      outcome.warnings.push_back(*warning);
    }
  }
  return outcome;
}

}  // namespace clyoke::exec
