#include "exec/iterate/attempt.h"

#include <algorithm>
#include <deque>

namespace clyoke::exec {
namespace {

unsigned members_at_once(const Stepper& stepper) {
  const device::Info& info = stepper.job().device().info();
  // What a GPU's multiprocessor keeps in flight, and what outweighs a launch on a core.
  const std::uint64_t fills_device = std::uint64_t{info.units} * (info.is_cpu() ? 4096 : 2048);
  const std::uint64_t by_width = fills_device / stepper.widest_launch();
  const std::uint64_t by_memory =
      info.memory_bytes / 2 / std::max(stepper.job().persistent_bytes(), 1UL);
  const std::uint64_t most =
      std::min(info.is_cpu() ? info.units : most_members_at_once, most_members_at_once);
  // A second member covers the first one's setup and the gaps between its launches.
  return static_cast<unsigned>(std::max(std::min({by_width + 2, by_memory, most}), 1UL));
}

}  // namespace

std::shared_ptr<Stepper> MemberAttempt::prepare(const LoopStart* start) const {
  const std::shared_ptr<const job::Plan> plan = load(start);
  std::shared_ptr<Stepper> stepper;
  session->prepare(
      [&](auto device) { stepper = std::make_shared<Stepper>(std::move(device), plan); });
  return stepper;
}

std::shared_ptr<const LoopStart> MemberAttempt::ask_for_start(
    const std::shared_ptr<Stepper>& stepper) const {
  if (!on_prepared) return nullptr;
  auto answer = std::make_shared<StartAnswer::element_type>();
  auto start = answer->get_future();
  on_prepared(std::make_shared<MemberShape>(*stepper, Loop(*stepper)), std::move(answer));
  return start.get();
}

void MemberAttempt::run() const {
  constexpr std::size_t most_unanswered = 2;
  try {
    std::shared_ptr<Stepper> stepper = prepare(nullptr);
    // The journal lies beside the outputs, which only a prepared job can name.
    const std::shared_ptr<const LoopStart> start = ask_for_start(stepper);
    if (start && start->tuning_for(stepper->job().plan()) != StateLayout(*stepper).tuning) {
      stepper.reset();
      stepper = prepare(start.get());
    }
    Loop loop(*stepper);
    on_ready(std::make_shared<MemberShape>(*stepper, loop), members_at_once(*stepper));
    if (signals->is_abandoned) return on_end(std::nullopt);

    std::deque<std::future<void>> unanswered;
    const auto hand_on = [&](std::shared_ptr<const StepBatch> batch, bool is_snapshot) {
      auto receipt = std::make_shared<std::promise<void>>();
      unanswered.push_back(receipt->get_future());
      on_batch(std::move(batch), is_snapshot, std::move(receipt));
      if (unanswered.size() > most_unanswered) {
        // A promise that is let go ends this wait.
        unanswered.front().wait();
        unanswered.pop_front();
      }
      return !signals->is_abandoned;
    };
    on_end(loop.run(*make_batch_queue(stepper, session), start.get(), signals->wants_state, hand_on));
  } catch (...) {
    on_error(std::current_exception());
  }
}

}  // namespace clyoke::exec
