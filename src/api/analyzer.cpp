#include "clyoke/analyzer.h"

#include "analyze/analyze.h"
#include "analyze/rehearsal.h"
#include "exec/errors.h"
#include "exec/prepare/compile.h"

namespace clyoke {
namespace {

template <class Work>
auto throwing_only_errors(const Work& work) {
  try {
    return work();
  } catch (...) {
    throw exec::as_error(std::current_exception());
  }
}

}  // namespace

Analyzer::Analyzer(Engine& engine)
    : resources_(engine.resources_), interrupt_(std::make_shared<Interrupt>()) {
  resources_->cancel_at_shutdown(interrupt_);
}

std::vector<BufferPattern> Analyzer::patterns(const Job& job, const RunOptions& run) const {
  return throwing_only_errors([&] {
    const auto spec = exec::completed(job.spec_, run, *resources_, *interrupt_);
    return analyze::patterns_of(job::sketch_plan(spec, run), resources_->devices.front()->info());
  });
}

std::vector<BufferPattern> Analyzer::patterns_without_device(const Job& job,
                                                             const RunOptions& run) {
  return throwing_only_errors([&] {
    const auto spec = exec::completed_without_device(job.spec_, run);
    return analyze::patterns_of(job::sketch_plan(spec, run), exec::imagined_cpu());
  });
}

Job Analyzer::complete_without_device(const Job& job, const RunOptions& run) {
  Job completed = job;
  completed.spec_ =
      throwing_only_errors([&] { return exec::completed_without_device(job.spec_, run); });
  return completed;
}

CheckReport Analyzer::check(const Job& job, const RunOptions& run,
                            const CheckOptions& options) const {
  return throwing_only_errors([&] {
    analyze::Workload workload(job.spec_, run, *resources_, interrupt_);
    return workload.going_whole_on_escape(
        [&] { return analyze::check(workload, *resources_, options); });
  });
}

Rehearsal Analyzer::rehearse(const Job& job, const RunOptions& run, DeviceType role,
                             std::optional<std::uint64_t> sample) const {
  return throwing_only_errors([&] {
    analyze::Workload workload(job.spec_, run, *resources_, interrupt_, analyze::Pipes::refused);
    return workload.going_whole_on_escape([&] {
      return analyze::rehearse(workload, resources_->devices.front()->info(), role, sample);
    });
  });
}

std::vector<Finding> Analyzer::compare(const Rehearsal& real, const Rehearsal& simulated,
                                       const Tolerance& tolerance) {
  return analyze::compare(real, simulated, tolerance);
}

TuneReport Analyzer::tune(const Job& job, const RunOptions& run, const TuneOptions& options) const {
  return throwing_only_errors([&] {
    analyze::Workload workload(job.spec_, run, *resources_, interrupt_);
    TuneReport report = workload.going_whole_on_escape(
        [&] { return analyze::tune(workload, *resources_, options); });
    for (const auto& lazy : resources_->devices) lazy->forget_prepared_jobs();
    return report;
  });
}

void Analyzer::cancel() const {
  interrupt_->raise();
}

}  // namespace clyoke
