#include "run/resident/lone_member.h"

#include "run/resident/attempt.h"

namespace clyoke::run {

void run_lone_member(const Members& members, const RemoteMember& dealt,
                     std::shared_ptr<Tenancy> tenancy, Monitor& monitor,
                     const io::ReadContext& context) {
  std::optional<MemberFiles> files;
  std::shared_ptr<const MemberShape> shape;
  std::size_t side_by_side = 1;
  const auto open_files = [&](std::shared_ptr<const MemberShape> latest) {
    shape = std::move(latest);
    if (!files) files.emplace(*shape, members, monitor, context);
  };

  MemberAttempt attempt{
      std::move(tenancy), [&](const LoopStart* start) { return members.load(dealt.member, start); },
      std::make_shared<std::atomic<bool>>(), std::make_shared<std::atomic<bool>>()};
  attempt.on_prepared = [&](auto latest, const MemberAttempt::StartAnswer& answer) {
    open_files(std::move(latest));
    answer->set_value(files->start());
  };
  attempt.on_ready = [&](auto latest, unsigned at_once) {
    side_by_side = at_once;
    dealt.on_ready(at_once);
    open_files(std::move(latest));
  };
  attempt.on_stretch = [&](const auto& stretch, bool is_snapshot, const auto& /*receipt*/) {
    context.interrupt->throw_if_raised();
    files->take(*shape, *stretch, is_snapshot);
    if (files->wants_state(*shape, *stretch, side_by_side)) *attempt.wants_state = true;
    dealt.on_steps(stretch->end - stretch->begin,
                   static_cast<double>(stretch->end) / static_cast<double>(shape->steps));
  };
  attempt.on_end = [&](const std::optional<LoopEnd>& end) {
    MemberOutcome outcome = files->finish(*shape, end.value());
    files.reset();
    dealt.on_end(std::move(outcome));
  };
  attempt.on_error = [&](const std::exception_ptr& cause) {
    // Whoever gets the member next must find its files free.
    files.reset();
    dealt.on_error(cause);
  };
  attempt.run();
}

}  // namespace clyoke::run
