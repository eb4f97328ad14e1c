#include "mpi/wire.h"

#include <fmt/core.h>

#include "device/status.h"
#include "exec/refusals.h"
#include "io/file/input_file.h"

namespace clyoke::mpi {
namespace {

void put_batch(Message& message, const RecordBatch& batch) {
  message.put(batch.rows).put(batch.columns.size());
  for (const Column& column : batch.columns) {
    message.put(column.type).put(column.width);
    message.put_block(column.values.view()).put_block(column.spans.view());
  }
}

RecordBatch take_batch(Message& message) {
  RecordBatch batch{message.take<std::uint64_t>(),
                    std::vector<Column>(message.take<std::size_t>())};
  for (Column& column : batch.columns) {
    column = {message.take<Scalar>(), message.take<std::size_t>(), message.take_block(),
              message.take_block()};
  }
  return batch;
}

}  // namespace

void put_error(Message& message, const std::exception_ptr& error) {
  const Error typed = exec::as_error(error);
  message.put(typed.kind()).put(device::is_memory_refusal(error)).put_text(typed.what());
}

std::exception_ptr take_error(Message& message, const std::string& origin) {
  const auto kind = message.take<ErrorKind>();
  const auto is_memory = message.take<bool>();
  const std::string text = (kind == ErrorKind::device ? "" : origin) + message.take_text();
  return is_memory ? std::make_exception_ptr(device::MemoryRefused(text))
                   : std::make_exception_ptr(Error(kind, text));
}

void put_device(Message& message, const device::Info& info) {
  message.put_text(info.id).put_text(info.name).put(info.type).put(info.units);
  message.put(info.largest_allocation);
}

device::Info take_device(Message& message) {
  device::Info info;
  info.id = message.take_text();
  info.name = message.take_text();
  info.type = message.take<DeviceType>();
  info.units = message.take<std::uint32_t>();
  info.largest_allocation = message.take<std::uint64_t>();
  return info;
}

void put_chunk(Message& message, const exec::Chunk& chunk) {
  message.put(chunk.range).put(chunk.size).put(chunk.files.size());
  for (const io::FileStart& file : chunk.files) message.put(file.offset).put_text(file.name);
  put_batch(message, chunk.inputs);
  put_batch(message, chunk.results);
}

exec::Chunk take_chunk(Message& message) {
  exec::Chunk chunk{message.take<exec::Range>(), message.take<exec::ChunkSize>()};
  chunk.files.resize(message.take<std::size_t>());
  for (io::FileStart& file : chunk.files)
    file = {message.take<std::uint64_t>(), message.take_text()};
  chunk.inputs = take_batch(message);
  chunk.results = take_batch(message);
  return chunk;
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

void put_outcome(Message& message, const exec::MemberOutcome& outcome) {
  message.put(outcome.steps).put(outcome.stepping_s).put(outcome.failed_to_converge);
  message.put_text(outcome.last_test);
  message.put(outcome.had_checkpoint).put(outcome.warnings.size()).put(outcome.files.size());
  for (const std::string& warning : outcome.warnings) message.put_text(warning);
  for (const std::filesystem::path& file : outcome.files) message.put_text(file.native());
}

exec::MemberOutcome take_outcome(Message& message) {
  exec::MemberOutcome outcome{message.take<std::uint64_t>(), message.take<double>(),
                              message.take<bool>(), message.take_text()};
  outcome.had_checkpoint = message.take<bool>();
  outcome.warnings.resize(message.take<std::size_t>());
  outcome.files.resize(message.take<std::size_t>());
  for (std::string& warning : outcome.warnings) warning = message.take_text();
  for (std::filesystem::path& file : outcome.files) file = message.take_text();
  return outcome;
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
