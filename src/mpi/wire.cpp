#include "mpi/wire.h"

#include <fmt/core.h>

#include "device/memory.h"
#include "exec/errors.h"
#include "exec/prepare/window.h"
#include "io/file/input_file.h"

namespace clyoke::mpi {

Failure Failure::of(const std::exception_ptr& cause) {
  const Error error = exec::as_error(cause);
  try {
    std::rethrow_exception(cause);
  } catch (const exec::AccessFault& fault) {
    return {error.kind(),    Type::access_fault, error.what(),
            fault.is_escape, fault.is_write,     fault.reason};
  } catch (const device::MemoryRefused&) {
    return {error.kind(), Type::memory_refused, error.what()};
  } catch (...) {
    return {error.kind(), Type::error, error.what()};
  }
}

std::exception_ptr Failure::exception(const std::string& origin) const {
  if (type == Type::memory_refused) return std::make_exception_ptr(device::MemoryRefused(text));
  if (type == Type::access_fault) {
    // The kernel is at fault, wherever it ran.
    exec::AccessFault fault(text, is_escape, reason);
    fault.is_write = is_write;
    return std::make_exception_ptr(fault);
  }
  return std::make_exception_ptr(Error(kind, kind == ErrorKind::device ? text : origin + text));
}

void put_sizes(Message& message, const job::Scope& scope) {
  for (const std::string& name : scope.names()) {
    if (const auto* size = std::get_if<std::uint64_t>(scope.find(name)))
      message.put(name).put(*size);
  }
  message.put(std::string());
}

void take_sizes(Message& message, job::Scope& scope) {
  for (std::string name; !(name = message.take<std::string>()).empty();) {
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
    message.put(span.what).put(span.lane);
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
    interval = {message.take<Activity>(), take_time(), take_time(), message.take<std::string>(),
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

std::string text_of(const exec::Identity& identity) {
  io::Checkpoint facts;
  identity.save_to(facts);
  std::string text;
  facts.write([&](const std::vector<std::string_view>& pieces) {
    for (const std::string_view piece : pieces) text += piece;
  });
  return text;
}

void check_identity(Message& message, const exec::Identity& identity) {
  const auto changes = identity.changes_since(
      io::Checkpoint::parse(message.take<std::string>(), "rank 0's message"));
  if (!changes) return;
  throw Error(ErrorKind::input,
              "it sees another job or input than rank 0: from there to here, " + *changes);
}

}  // namespace clyoke::mpi
