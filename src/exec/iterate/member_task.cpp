#include "exec/iterate/member_task.h"

#include <algorithm>

#include "exec/errors.h"
#include "exec/split/splitter.h"

namespace clyoke::exec {
namespace {

unsigned members_at_once(const Stepper& stepper, std::uint64_t members) {
  const device::Info& info = stepper.job().device().info();
  // What a GPU's multiprocessor keeps in flight, and what outweighs a launch on a core.
  const std::uint64_t fills_device = std::uint64_t{info.units} * (info.is_cpu() ? 4096 : 2048);
  const std::uint64_t by_width = fills_device / stepper.widest_launch();
  const std::uint64_t by_memory =
      info.memory_bytes / 2 / std::max(stepper.job().persistent_bytes(), 1UL);
  const std::uint64_t most =
      std::min(info.is_cpu() ? info.units : most_members_at_once, most_members_at_once);
  // A second member covers the first one's setup and the gaps between its launches.
  return static_cast<unsigned>(std::max(std::min({by_width + 2, by_memory, most, members}), 1UL));
}

}  // namespace

void MemberRunner::run(const MemberTask& task, const std::shared_ptr<DeviceSession>& session) {
  io::block_write_signals();
  std::exception_ptr failure = failure_of([&] { task.on_end(step_and_save(task, session)); });
  if (task.splitter) task.splitter->leave();
  if (failure) task.on_error(std::move(failure));
}

std::optional<MemberOutcome> MemberRunner::step_and_save(
    const MemberTask& task, const std::shared_ptr<DeviceSession>& session) {
  std::shared_ptr<Stepper> stepper;
  std::shared_ptr<const LoopStart> start;
  const auto prepare = [&] {
    stepper.reset();
    const std::shared_ptr<const job::Plan> plan = members_->load(task.member, start.get());
    if (task.splitter) {
      stepper = task.splitter->prepare(plan);
    } else {
      session->prepare(
          [&](const auto& device) { stepper = std::make_shared<Stepper>(device, plan); });
    }
  };
  prepare();
  // The journal lies beside the outputs, which only a prepared job can name.
  if (!with_files({*stepper, Loop(*stepper)}, [&](MemberFiles& files) { start = files.start(); })) {
    return std::nullopt;
  }
  if (const auto kept = task.splitter ? task.splitter->kept_state() : nullptr) start = kept;
  if (start && start->tuning_for(stepper->job().plan()) != tuning_of(stepper->job())) prepare();

  Loop loop(*stepper);
  const MemberShape shape(*stepper, loop);
  const unsigned at_once = members_at_once(*stepper, members_->sweep().size());
  task.on_ready(at_once);
  const auto write = [&](const std::shared_ptr<const StepBatch>& batch) {
    const double done = static_cast<double>(batch->end) / static_cast<double>(loop.steps());
    return task.on_steps(batch->end - batch->begin, done) &&
           with_files(shape, [&](MemberFiles& files) {
             if (files.take(shape, *batch, at_once)) loop.request_state();
           });
  };
  const auto end = task.splitter
                       ? task.splitter->run(stepper, loop, std::move(start), write)
                       : loop.run(*make_batch_queue(stepper, session), start.get(), write);
  if (!end) return std::nullopt;

  std::optional<MemberOutcome> outcome;
  with_files(shape, [&](MemberFiles& files) {
    is_closed_ = true;
    outcome = files.finish(shape, *end);
    files_.reset();
  });
  return outcome;
}

bool MemberRunner::with_files(const MemberShape& shape,
                              const std::function<void(MemberFiles&)>& use) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return false;
  try {
    context_.interrupt->throw_if_raised();
    use(files_ ? *files_ : files_.emplace(shape, *members_, monitor_, context_));
  } catch (...) {
    // A rival must not go on with files that lack what failed.
    is_closed_ = true;
    throw MemberFileError(as_error(std::current_exception()));
  }
  return true;
}

void MemberRunner::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  files_.reset();
}

}  // namespace clyoke::exec
