#include "exec/execute.h"

#include <fmt/core.h>

#include "clyoke/error.h"
#include "exec/errors.h"
#include "exec/prepare/compile.h"
#include "io/file/output_file.h"
#include "job/options.h"

namespace clyoke::exec {
namespace {

Receiver with_typed_errors(Receiver receiver) {
  return [receiver = std::move(receiver)](std::uint64_t offset, std::span<const std::byte> bytes) {
    try {
      receiver(offset, bytes);
    } catch (const Error&) {
      throw;
    } catch (...) {
      throw Error(ErrorKind::output,
                  fmt::format("a receiver failed: {}", as_error(std::current_exception()).what()));
    }
  };
}

}  // namespace

CallerMemory::CallerMemory(RunOptions& options) {
  for (Output& output : options.outputs) {
    if (output.receiver) output.receiver = with_typed_errors(std::move(output.receiver));
  }
  for (const Input& input : options.inputs) {
    const std::string name = fmt::format("<memory {}>", borrowed_buffers_.size() + 1);
    borrowed_buffers_[name] = std::make_shared<io::BorrowedBuffer>(input.bytes, input.width);
    if (input.name.empty()) {
      options.files.push_back(name);
    } else {
      options.values.emplace_back(input.name, name);
    }
  }
}

CallerMemory::~CallerMemory() {
  for (const auto& [name, borrowed] : borrowed_buffers_) borrowed->end();
}

void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor) {
  // The thread that writes inherits this.
  io::block_write_signals();
  monitor.interrupt()->throw_if_raised();
  job::check_options(*spec, options);
  const CallerMemory memory(options);
  DeviceSelector selector(resources, spec, options, memory.borrowed_buffers());
  spec = completed(spec, options, resources, *monitor.interrupt(), &selector);

  const auto event_queue = std::make_shared<EventQueue>();
  const auto wake = [event_queue] { event_queue->post([](double) {}); };
  const RunContext run{
      spec,    options,     resources,
      monitor, event_queue, {resources.pool, monitor.interrupt(), wake, memory.borrowed_buffers()}};
  return spec->is_stream() ? run_stream(run, selector) : run_resident(run);
}

}  // namespace clyoke::exec
