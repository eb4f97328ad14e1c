#include "mpi/wire.h"

#include <fmt/core.h>

#include "device/status.h"
#include "exec/refusals.h"
#include "io/file/input_file.h"

namespace clyoke::mpi {

void put_error(Message& message, const std::exception_ptr& error) {
  const Error typed = exec::as_error(error);
  message.put(typed.kind()).put(exec::is_a<device::MemoryRefused>(error)).put_text(typed.what());
}

std::exception_ptr take_error(Message& message, const std::string& origin) {
  const auto kind = message.take<ErrorKind>();
  const auto is_memory = message.take<bool>();
  const std::string text = (kind == ErrorKind::device ? "" : origin) + message.take_text();
  return is_memory ? std::make_exception_ptr(device::MemoryRefused(text))
                   : std::make_exception_ptr(Error(kind, text));
}

void put_sizes(Message& message, const job::Scope& scope) {
  for (const std::string& name : scope.names()) {
    if (const auto* size = std::get_if<std::uint64_t>(scope.find(name)))
      message.put_text(name).put(*size);
  }
  message.put_text("");
}

void take_sizes(Message& message, job::Scope& scope) {
  for (std::string name = message.take_text(); !name.empty(); name = message.take_text()) {
    scope.set(name, message.take<std::uint64_t>());
  }
}

void put_activity(Message& message, exec::Monitor& monitor) {
  const auto [spans, load] = monitor.take_activity();
  // Hosts' clocks differ, so times go as ages.
  const double now = monitor.elapsed();
  message.put(load).put(spans.size());
  for (const Span& span : spans) {
    message.put(span.activity).put(now - span.begin_s).put(now - span.end_s);
    message.put_text(span.what).put(span.lane);
  }
}

void take_activity(Message& message, exec::Monitor& monitor, std::size_t device) {
  const auto take_time = [&message, now = device::Clock::now()] {
    const std::chrono::duration<double> age(message.take<double>());
    return now - std::chrono::duration_cast<device::Clock::duration>(age);
  };
  const auto load = message.take<device::Load>();
  std::vector<device::Interval> intervals(message.take<std::size_t>());
  for (device::Interval& interval : intervals) {
    interval = {message.take<Activity>(), take_time(), take_time(), message.take_text(),
                message.take<std::uint32_t>()};
  }
  monitor.record(device, intervals, load);
}

void refuse_pipes(const job::Plan& plan) {
  for (const job::Buffer& buffer : plan.buffers) {
    for (const std::string& path : buffer.files) {
      if (io::kind_of_input(path) == io::PathKind::ordinary) continue;
      throw Error(ErrorKind::arguments, fmt::format("every rank reads '{}', so it must be a file "
                                                    "with a name, not a pipe or a redirection",
                                                    buffer.name()));
    }
  }
}

exec::Identity identity_of_stream(job::Plan plan, RunOptions options, bool is_sent) {
  for (job::Buffer& buffer : plan.buffers) {
    if (is_sent && buffer.role() == job::Role::input) buffer.files.clear();
  }
  refuse_pipes(plan);
  // The sources count only for a run that names an output.
  if (options.outputs.empty()) options.outputs.push_back({.path = "-"});
  return {plan, options};
}

void put_identity(Message& message, const exec::Identity& identity) {
  io::Checkpoint facts;
  identity.save_to(facts);
  std::string text;
  facts.write([&](const std::vector<std::string_view>& pieces) {
    for (const std::string_view piece : pieces) text += piece;
  });
  message.put_text(text);
}

void check_identity(Message& message, const exec::Identity& identity) {
  const auto changes =
      identity.changes_since(io::Checkpoint::parse(message.take_text(), "rank 0's message"));
  if (!changes) return;
  throw Error(ErrorKind::input,
              "it sees another job or input than rank 0: from there to here, " + *changes);
}

}  // namespace clyoke::mpi
