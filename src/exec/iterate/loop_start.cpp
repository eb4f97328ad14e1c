#include "exec/iterate/loop.h"

#include <fmt/core.h>

#include "job/value.h"

namespace clyoke::exec {

TuningValues tuning_of(const DeviceJob& job) {
  TuningValues tuning;
  const auto note = [&](const std::string& name) {
    tuning[name] = static_cast<std::int64_t>(job::to_double(*job.scope().find(name)));
  };
  note("device_units");
  note("device_lanes");
  for (const job::TuningSpec& value : job.plan().spec->tuning) note(value.name);
  return tuning;
}

io::Checkpoint checkpoint_of(const DeviceJob& job, const StepBatch& batch) {
  io::Checkpoint checkpoint;
  checkpoint.set("step", batch.end);
  checkpoint.set("microseconds", static_cast<std::uint64_t>(batch.stepping_s * 1e6));
  for (const auto& [name, value] : tuning_of(job))
    checkpoint.set("tune/" + name, std::to_string(value));
  for (const auto& [buffer, copy] : batch.state) {
    checkpoint.share("buffer/" + job.plan().buffers[buffer].name(),
                     {copy.get(), job.bytes_in(buffer)}, copy);
  }
  return checkpoint;
}

LoopStart::LoopStart(io::Checkpoint checkpoint)
    : checkpoint_(std::make_shared<io::Checkpoint>(std::move(checkpoint))),
      step_(checkpoint_->number("step")),
      stepping_s_(static_cast<double>(checkpoint_->number("microseconds")) / 1e6) {}

TuningValues LoopStart::tuning_for(const job::Plan& plan) const {
  TuningValues tuning = plan.pinned_tuning;
  for (const auto& [name, text] : checkpoint_->under("tune/")) {
    const std::optional<job::Value> number = job::parse_number(text);
    if (!number) checkpoint_->refuse_as_damaged();
    const auto saved = static_cast<std::int64_t>(job::to_double(*number));
    const std::int64_t value = tuning.try_emplace(name, saved).first->second;
    if (value == saved) continue;
    for (const job::BufferSpec& buffer : plan.spec->buffers) {
      for (const job::Expression& size : buffer.shape) {
        if (!size.reads(name)) continue;
        io::refuse_to_resume(
            fmt::format("{} was {} and is now {}, and the shape of '{}' depends on it", name, saved,
                        value, buffer.name));
      }
    }
  }
  return tuning;
}

std::shared_ptr<StepBatch> LoopStart::restoration(const Stepper& stepper) const {
  const std::shared_ptr<StepBatch> batch = stepper.make_batch(step_, step_, {});
  for (const auto& [buffer, size] : stepper.state_sizes()) {
    const std::string& name = stepper.job().plan().buffers[buffer].name();
    const std::string_view saved = checkpoint_->text("buffer/" + name);
    if (saved.size() != size) {
      io::refuse_to_resume(
          fmt::format("'{}' took {} bytes and now takes {}", name, saved.size(), size));
    }
    batch->restored[buffer] = {{checkpoint_, std::as_bytes(std::span(saved)).data()}, saved.size()};
  }
  return batch;
}

}  // namespace clyoke::exec
