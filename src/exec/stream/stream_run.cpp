#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "exec/prepare/load.h"
#include "exec/stream/cut_rules.h"
#include "exec/stream/pass.h"
#include "exec/stream/planning.h"

namespace clyoke::exec {
namespace {

/// Whether reading the tables will take as long as opening the devices.
bool has_large_table(const job::Plan& plan) {
  return std::ranges::any_of(plan.buffers, [](const job::Buffer& buffer) {
    constexpr std::uintmax_t large = std::uintmax_t{16} << 20;
    std::error_code not_a_file;
    return buffer.role() == job::Role::table &&
           std::filesystem::file_size(buffer.files.front(), not_a_file) > large && !not_a_file;
  });
}

void report_cut(const job::Plan& plan, Monitor& monitor) {
  const std::string& length = plan.spec->length_parameter;
  const bool is_given = std::ranges::any_of(
      plan.options.values, [&](const auto& value) { return value.first == length; });
  monitor.update([&](Report& report) {
    if (is_whole(plan)) report.whole_reason = plan.cut.reason;
    if (!is_given) report.length_parameter = length;
  });
}

/// Runs the whole input as one chunk, after a pass that `escape` has stopped.
void go_on_whole(const RunContext& earlier, DeviceSelector& selector, const job::Plan& cut_plan,
                 const std::shared_ptr<Source>& source, Writer& writer, const AccessFault& escape) {
  if (escape.is_write && writer.has_written_rows()) {
    throw Error(ErrorKind::result,
                fmt::format("{}, and earlier rows have been written already", escape.reason));
  }
  const auto plan = std::make_shared<job::Plan>(cut_plan);
  settle_whole(*plan, escape.reason, *source, earlier.resources, *earlier.monitor.interrupt());
  writer.start_over();
  earlier.monitor.start_over();
  report_cut(*plan, earlier.monitor);
  // The attempts that are still out answer to the closed queue.
  RunContext run = earlier;
  run.event_queue = std::make_shared<EventQueue>();
  Pass(run, plan, source, writer).run(selector);
}

}  // namespace

void run_stream(const RunContext& run, DeviceSelector& selector) {
  job::Plan unloaded = job::make_plan(run.spec, run.options);
  if (has_large_table(unloaded)) selector.narrowed().open_early();
  const device::Clock::time_point began = device::Clock::now();
  const auto plan =
      load_buffers(std::move(unloaded), run.resources.largest_allocation(), run.reading);
  const std::shared_ptr<Source> source = open_source(*plan, run.reading);
  job::check_requirements(*plan->spec, plan->scope);
  run.monitor.record_wait(began, "tables and the first input");

  settle_cut(*plan, *source, run.resources, *run.monitor.interrupt());
  report_cut(*plan, run.monitor);
  Writer writer(*plan, *source, describe_results(*plan, source->file_shape), run.reading,
                run.monitor);
  const std::optional<AccessFault> escape = Pass(run, plan, source, writer).run(selector);
  if (escape) go_on_whole(run, selector, *plan, source, writer, *escape);
}

}  // namespace clyoke::exec
