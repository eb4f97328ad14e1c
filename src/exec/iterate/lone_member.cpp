#include "exec/iterate/lone_member.h"

#include "exec/iterate/attempt.h"

namespace clyoke::exec {

void LoneMember::run(const Members& members, const RemoteMember& dispatched,
                     std::shared_ptr<DeviceSession> session, Monitor& monitor,
                     const io::ReadContext& context) {
  std::shared_ptr<const MemberShape> shape;
  std::size_t side_by_side = 1;
  MemberAttempt attempt{std::move(session), [&](const LoopStart* start) {
                          return members.load(dispatched.member, start);
                        }};
  attempt.on_prepared = [&](const auto& first_shape, const MemberAttempt::StartAnswer& answer) {
    const auto lock = lock_files();
    answer->set_value(files_.emplace(*first_shape, members, monitor, context).start());
  };
  attempt.on_ready = [&](auto final_shape, unsigned at_once) {
    shape = std::move(final_shape);
    side_by_side = at_once;
    dispatched.on_ready(at_once);
  };
  attempt.on_batch = [&](const auto& batch, bool is_snapshot, const auto& /*receipt*/) {
    context.interrupt->throw_if_raised();
    const auto lock = lock_files();
    files_->take(*shape, *batch, is_snapshot);
    if (files_->wants_state(*shape, *batch, side_by_side)) attempt.signals->wants_state = true;
    dispatched.on_steps(batch->end - batch->begin,
                        static_cast<double>(batch->end) / static_cast<double>(shape->steps));
  };
  attempt.on_end = [&](const std::optional<LoopEnd>& end) {
    auto lock = lock_files();
    MemberOutcome outcome = files_->finish(*shape, end.value());
    files_.reset();
    lock.unlock();
    dispatched.on_end(std::move(outcome));
  };
  attempt.on_error = [&](const std::exception_ptr& cause) {
    abandon();
    dispatched.on_error(cause);
  };
  attempt.run();
}

void LoneMember::abandon() {
  const std::scoped_lock lock(mutex_);
  is_abandoned_ = true;
  files_.reset();
}

std::unique_lock<std::mutex> LoneMember::lock_files() {
  std::unique_lock lock(mutex_);
  if (is_abandoned_) throw Error(ErrorKind::device, "it was given up");
  return lock;
}

}  // namespace clyoke::exec
