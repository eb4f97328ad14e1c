#include "cli/analysis.h"

#include <fmt/core.h>

#include <future>
#include <thread>

#include "cli/process.h"
#include "cli/run_request.h"
#include "cli/signals.h"

namespace clyoke::cli {

std::vector<Flag> analysis_flags() {
  return {
      {"rtol", "X", "the relative difference that floats may have (1e-4; double 1e-9)"},
      {"atol", "X", "the same in absolute terms (rtol times a typical value)"},
      {"sample", "N", "use the first N records, or steps of a resident job"},
      {"json", "", "print the report as JSON"},
  };
}

Tolerance tolerance_of(const Flags& flags) {
  return {flags.non_negative("rtol"), flags.non_negative("atol")};
}

std::optional<std::uint64_t> sample_of(const Flags& flags) {
  return flags.count("sample", std::uint64_t{1} << 30);
}

Analysis::Analysis(const Flags& flags, const EngineOptions& devices)
    : job_(Job::open(flags.words().front())),
      run_(run_options(flags)),
      standard_output_(set_standard_output_aside()),
      engine_(devices),
      analyzer_(engine_) {}

void Analysis::conduct(const Flags& flags, const EngineOptions& devices,
                       const std::function<int(Analysis&)>& command) {
  hold_stop_signals();
  Analysis analysis(flags, devices);
  try {
    exit_now(command(analysis));
  } catch (const std::exception& error) {
    exit_with(error);
  }
}

std::optional<Finding> Analysis::supervise(const std::function<void()>& work) {
  catch_faults();
  std::packaged_task<void()> task(work);
  std::future<void> end = task.get_future();
  std::thread(std::move(task)).detach();
  while (end.wait_for(std::chrono::milliseconds(25)) != std::future_status::ready) {
    catch_faults();
    exit_if_stopped();
    const std::optional<Error> crash = fault();
    if (!crash) continue;
    analyzer_.cancel();
    const std::scoped_lock lock(mutex_);
    if (crash->kind() != ErrorKind::device || last_kernel_.empty()) exit_with(*crash);
    return Finding{.kind = "crash",
                   .message = fmt::format("kernel '{}' {}", last_kernel_, crash->what()),
                   .advice = "clyoke check --deep finds the line.",
                   .devices = last_device_};
  }
  end.get();
  return std::nullopt;
}

OnLaunch Analysis::launch_recorder() {
  return [this](const DeviceInfo& device, const std::string& kernel) {
    // A driver puts in handlers of its own when it compiles.
    catch_faults();
    const std::scoped_lock lock(mutex_);
    last_kernel_ = kernel;
    last_device_ = {device.id};
  };
}

void Analysis::print(const std::string& text) const {
  // Thrown from a callback, it would pass for a device's failure.
  try {
    print_to(standard_output_, text);
  } catch (const Error& error) {
    exit_with(error);
  }
}

}  // namespace clyoke::cli
