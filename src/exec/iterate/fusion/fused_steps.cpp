#include "exec/iterate/fusion/fused_steps.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "job/spec.h"

namespace clyoke::exec {
namespace {

using compiler::Fusion;

/// The launch, the status and the table come before the blocks.
constexpr unsigned first_block = 3;

Rewritten build_or_refuse(const DeviceJob& job, const Fusion& fusion) {
  try {
    Rewritten built =
        JobProgram(job.shared_device(), analysis_for(job.plan(), job.device().info(), job.scope()))
            .fuse(fusion);
    if (!built.program) throw Unfusable(built.kernel->forms.value().obstacle);
    return built;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::job) throw;
    throw Unfusable(std::string("the fused kernel was rejected: ") + error.what());
  }
}

template <class Plain>
void set_plain(device::Kernel& kernel, unsigned index, const Plain& value) {
  kernel.set_value(index, std::as_bytes(std::span(&value, 1)));
}

}  // namespace

FusedSteps::FusedSteps(Stepper& stepper, FusionPlan plan)
    : stepper_(stepper),
      job_(stepper.job()),
      plan_(std::move(plan)),
      built_(build_or_refuse(job_, plan_.fusion)),
      kernel_(built_.program->make_kernel(built_.kernel->name, "fused steps")),
      status_(job_.device().allocate(sizeof(compiler::FusedStatus))),
      table_(job_.device().allocate(sizeof(std::uint64_t) *
                                    (Stepper::longest_fused_batch * plan_.columns.size() + 1))) {
  std::uint64_t local_bytes = 0;
  for (const auto& [entry, tasks] : plan_.calls)
    local_bytes += job::local_bytes(entry->variant->bound, job_.scope());
  if (local_bytes > job_.device().info().local_memory)
    throw Unfusable("its kernels together have too much local memory");
  for (const std::size_t buffer : stepper_.resets())
    fillings_[buffer] = job_.device().allocate(job_.bytes_in(buffer));
}

void FusedSteps::add_row(std::vector<std::uint64_t>& table, const job::Scope& scope) const {
  for (const auto& [entry, value] : plan_.columns) {
    const auto& condition = entry->variant->bound.spec->condition;
    const bool runs = !condition || condition->holds(scope);
    std::uint64_t word = runs ? 1 : 0;
    if (runs && value != nullptr) std::memcpy(&word, value->bytes(scope).data(), value->size);
    table.push_back(word);
  }
}

void FusedSteps::prepare(StepBatch& batch, std::uint32_t members, std::uint64_t check_every) {
  auto fused = std::make_shared<FusedBatch>(FusedBatch{shared_from_this()});
  job::Scope scope(&job_.scope());
  const auto fits = [&](std::uint64_t step) {
    scope.set("step", step);
    for (const job::ValueArgument* value : plan_.step_arguments) value->bytes(scope);
  };
  bool do_all_fit = true;
  try {
    fits(batch.end - 1);
  } catch (const Error&) {
    do_all_fit = false;
  }
  std::uint64_t step = batch.begin;
  try {
    for (; step < batch.end && (!plan_.columns.empty() || !do_all_fit); ++step) {
      scope.set("step", step);
      if (!do_all_fit) fits(step);
      add_row(fused->table, scope);
    }
  } catch (const Error&) {
    // `until` may hold before the loop gets there.
    if (step == batch.begin) throw;
    batch.cut_short(step);
  }

  const auto narrow = [](std::uint64_t steps) {
    return static_cast<std::uint32_t>(std::min(steps, 2 * Stepper::longest_fused_batch));
  };
  fused->launch = {batch.begin, narrow(batch.end - batch.begin), members};
  if (check_every > 0) {
    fused->launch.first_check = narrow(check_every - batch.begin % check_every);
    fused->launch.check_every = narrow(check_every);
  }
  fused->steps_done = job_.device().borrow_host_memory(sizeof(std::uint32_t));
  batch.fused = std::move(fused);
}

/// Returns the index after the call's arguments.
unsigned FusedSteps::set_call(unsigned index, const Fusion::Call& call, std::uint32_t number,
                              const MemoryMap& memory) {
  const auto& [entry, tasks] = plan_.calls[number];
  const std::vector<job::Argument>& arguments = entry->variant->bound.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (call.arguments[i].kind != Fusion::Argument::Kind::given) continue;
    if (const auto* buffer = std::get_if<job::BufferArgument>(&arguments[i])) {
      kernel_.set_memory(index++, memory.at(buffer->target));
    } else if (const auto* local = std::get_if<job::LocalBytes>(&arguments[i])) {
      kernel_.set_local_bytes(index++, local->bytes.size(job_.scope()));
    } else {
      kernel_.set_value(index++, entry->facts.values[i]);
    }
  }
  for (const compiler::HiddenArgument& hidden : built_.kernel->hidden) {
    if (hidden.call != number) continue;
    stepper_.launches().set_hidden_argument(kernel_, index++, hidden, *entry, *entry->facts.range,
                                            job_.scope());
  }
  set_plain(kernel_, index++, tasks);
  return index;
}

void FusedSteps::set_lasting_arguments(device::Queue& queue, const MemoryMap& memory) {
  for (const auto& [buffer, filled] : fillings_) job_.enqueue_fill(queue, buffer, filled);
  stepper_.launches().place_hidden_memory(queue);
  kernel_.set_memory(1, status_);
  kernel_.set_memory(2, table_);
  unsigned index = first_block + plan_.fusion.blocks;
  std::uint32_t calls = 0;
  std::size_t copies = 0;
  for (const Fusion::Action& action : plan_.fusion.actions) {
    if (const auto* call = std::get_if<Fusion::Call>(&action)) {
      index = set_call(index, *call, calls++, memory);
    } else if (std::holds_alternative<Fusion::Copy>(action)) {
      set_plain(kernel_, index++, plan_.copies[copies++]);
    }
  }
  for (const compiler::TestRange& range : plan_.ranges) set_plain(kernel_, index++, range);
}

void FusedSteps::enqueue(device::Queue& queue, const FusedBatch& batch, const MemoryMap& memory) {
  if (!std::exchange(has_launched_, true)) set_lasting_arguments(queue, memory);
  set_plain(kernel_, 0, batch.launch);
  unsigned index = first_block;
  for (const FusionPlan::Block& block : plan_.blocks) {
    if (const auto* part = std::get_if<job::BufferPart>(&block)) {
      kernel_.set_memory(index++, memory.at(*part));
    } else if (const auto* filled = std::get_if<FusionPlan::Filled>(&block)) {
      kernel_.set_memory(index++, fillings_.at(filled->buffer));
    } else {
      kernel_.set_memory(index++, stepper_.series(std::get<FusionPlan::Series>(block).probe));
    }
  }
  const std::uint32_t zero = 0;
  queue.fill(status_, std::as_bytes(std::span(&zero, 1)), sizeof(compiler::FusedStatus));
  if (!batch.table.empty()) queue.upload(table_, std::as_bytes(std::span(batch.table)));

  const std::size_t items = std::max(plan_.fusion.group_items, 1U);
  // A CPU's driver hands a thread several groups at once, of which only the first can be a member.
  const bool needs_spares = job_.device().info().is_cpu() && batch.launch.members > 1;
  const std::size_t groups =
      needs_spares ? 64UL * job_.device().info().units : batch.launch.members;
  queue.launch(kernel_, 1, {groups * items, 1, 1}, std::array<std::size_t, 3>{items, 1, 1});
  queue.download(status_, {batch.steps_done.get(), sizeof(std::uint32_t)});
}

}  // namespace clyoke::exec
