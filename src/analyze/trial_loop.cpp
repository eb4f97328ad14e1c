// A trial of a resident job.
#include <algorithm>

#include "analyze/trial.h"
#include "exec/iterate/step_chores.h"
#include "job/built_ins.h"
#include "job/shapes.h"

namespace clyoke::analyze {
namespace {

/// Reading guard zones takes far longer than a small step, so later steps are watched in passing.
constexpr std::uint64_t steps_watched = 16;
constexpr std::uint64_t most_steps_queued = 256;

}  // namespace

bool Trial::has_converged(const job::Scope& step, const exec::MemoryMap& memory) {
  const job::Plan& plan = workload_.plan();
  const job::LoopSpec& loop = *plan.spec->loop;
  if (!loop.until || steps_done_ % std::max(loop.check_every.size(step), 1UL) != 0) return false;
  job::Scope scope(&step);
  for (const std::string& name : loop.until->names()) {
    const auto index = plan.find_buffer(name);
    if (!index || plan.buffers[*index].role() != job::Role::state) continue;
    const Scalar type = plan.buffers[*index].type.scalar;
    scope.set(name, download(memory.at({*index}), size_of(type)).data(), type);
  }
  return loop.until->holds(scope);
}

exec::MemoryMap Trial::run_steps(std::uint64_t most, bool is_timed) {
  const job::Plan& plan = workload_.plan();
  const std::optional<job::LoopSpec>& loop = plan.spec->loop;
  const std::uint64_t steps = std::min(most, loop ? loop->steps.size(job_->scope()) : 1);
  const exec::StepChores chores(*job_);
  exec::MemoryMap memory = job_->persistent();
  job::Scope scope(&job_->scope());
  for (steps_done_ = 0; steps_done_ < steps;) {
    job::set_built_in(*plan.spec, scope, "step", steps_done_++);
    chores.reset(*queue_, memory);
    const bool is_watched = !is_timed && (steps_done_ <= steps_watched || steps_done_ == steps ||
                                          steps_done_ % most_steps_queued == 0);
    for (exec::ReadyKernel& kernel : job_->run_kernels()) {
      if (is_watched) {
        launch_watched(*queue_, kernel, scope, memory);
      } else {
        kernel.launch_step(*queue_, scope, memory);
      }
    }
    if (steps_done_ % most_steps_queued == 0) {
      queue_->send().collect();
      workload_.context().interrupt->throw_if_raised();
    }
    if (!loop) break;
    chores.swap_buffers(memory);
    if (!is_timed && has_converged(scope, memory)) break;
  }
  queue_->send().collect();
  return memory;
}

Answers Trial::run_loop(std::uint64_t most_steps) {
  const exec::MemoryMap memory = run_steps(most_steps, false);
  job::Scope scope(&job_->scope());
  job::set_built_in(*workload_.plan().spec, scope, "step", steps_done_);
  for (exec::ReadyKernel& kernel : job_->finish_kernels()) {
    launch_watched(*queue_, kernel, scope, memory);
  }
  Answers answers;
  for (std::size_t buffer = 0; buffer < workload_.plan().buffers.size(); ++buffer) {
    if (!workload_.buffer(buffer).spec->save) continue;
    answers.push_back(saved_answer(workload_, buffer, job_->shape(buffer),
                                   download(memory.at({buffer}), job_->bytes_in(buffer))));
  }
  return answers;
}

}  // namespace clyoke::analyze
