#include "exec/execute.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "clyoke/error.h"
#include "device/quirks.h"
#include "exec/errors.h"
#include "exec/prepare/compile.h"
#include "io/file/output_file.h"
#include "job/options.h"

namespace clyoke::exec {
namespace {

/// Makes any other exception of the caller's `function` an Error of that kind.
template <class Function>
void give_typed_errors(Function& function, ErrorKind kind, const char* what) {
  if (!function) return;
  function = [kind, what, own = std::move(function)](auto... arguments) {
    try {
      return own(std::move(arguments)...);
    } catch (const Error&) {
      throw;
    } catch (...) {
      throw Error(kind,
                  fmt::format("{} failed: {}", what, as_error(std::current_exception()).what()));
    }
  };
}

/// It stands for a path, and so in messages too.
std::string name_for(const Input& input, const io::BorrowedBuffers& earlier) {
  if (std::holds_alternative<TableBatches>(input.array)) {
    return earlier.contains("<table>") ? fmt::format("<table {}>", earlier.size() + 1) : "<table>";
  }
  const std::string own = fmt::format("<array {}>", input.name);
  const bool is_array = !std::holds_alternative<std::monostate>(input.array);
  return is_array && !input.name.empty() && !earlier.contains(own)
             ? own
             : fmt::format("<memory {}>", earlier.size() + 1);
}

}  // namespace

CallerMemory::CallerMemory(RunOptions& options) {
  for (Output& output : options.outputs) {
    give_typed_errors(output.receiver, ErrorKind::output, "a receiver");
    if (!output.array) continue;
    give_typed_errors(output.array->receiver, ErrorKind::output, "a receiver");
    give_typed_errors(output.array->table, ErrorKind::output, "a receiver");
  }
  for (Input& input : options.inputs) {
    if (auto* blocks = std::get_if<ArrayBlocks>(&input.array)) {
      give_typed_errors(blocks->read, ErrorKind::input, "reading a block");
    } else if (auto* next = std::get_if<ArrayPieces>(&input.array)) {
      give_typed_errors(*next, ErrorKind::input, "reading a piece");
    } else if (auto* batches = std::get_if<TableBatches>(&input.array)) {
      give_typed_errors(batches->next, ErrorKind::input, "reading a table");
    }
    const std::string name = name_for(input, borrowed_buffers_);
    if (input.name.empty()) {
      options.files.push_back(name);
    } else {
      options.values.emplace_back(input.name, name);
    }
    // The options are copied often, and need only say that there is such an input.
    borrowed_buffers_[name] = std::make_shared<io::BorrowedBuffer>(std::exchange(input, {}));
  }
}

CallerMemory::~CallerMemory() {
  for (const auto& [name, borrowed] : borrowed_buffers_) borrowed->end();
}

bool writes_only_memory(const RunOptions& options) {
  return !options.outputs.empty() && std::ranges::all_of(options.outputs, &Output::is_memory);
}

void warn_of_limits(const LazyDevice& lazy, Monitor& monitor) {
  const device::Info& info = lazy.info();
  if (device::quirks::cuts_loops_short(info.name)) {
    monitor.warn(info.label() +
                 " gives wrong results for some kernels, such as those with long loops");
  }
  if (lazy.exceeds_thread_limit()) {
    monitor.warn(info.label() +
                 " uses all its cores, since its driver cannot keep to --cpu-threads");
  }
}

void execute(std::shared_ptr<const job::Spec> spec, RunOptions options, Resources& resources,
             Monitor& monitor) {
  // The thread that writes inherits this. Runs that write no file may be on their caller's thread.
  if (!writes_only_memory(options)) io::block_write_signals();
  monitor.interrupt()->throw_if_raised();
  job::check_options(*spec, options);
  for (const auto& lazy : resources.devices) warn_of_limits(*lazy, monitor);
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
