#include "run/resident/loop.h"

#include <algorithm>
#include <mutex>

namespace clyoke::run {
namespace {

/// One runs while the next waits behind it.
constexpr std::size_t stretches_queued = 2;
/// Short stretches at first give a contest between devices its times early.
constexpr std::uint64_t first_stretch = 2;
constexpr std::uint64_t stretch_growth = 4;
/// A stretch grows to the longest only if that stays this short, so that progress still shows.
constexpr std::uint64_t usual_stretch = 128;
constexpr std::chrono::milliseconds brief_stretch(25);

std::uint64_t next_multiple(std::uint64_t after, std::uint64_t interval) {
  return after - after % interval + interval;
}

}  // namespace

/// Hands tasks to the feeder in order.
class Loop::Queue : public device::TaskSource {
 public:
  void push(device::Task task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }

  std::optional<device::Task> next_task() override {
    const std::scoped_lock lock(mutex_);
    if (tasks_.empty()) return std::nullopt;
    device::Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

 private:
  std::mutex mutex_;
  std::deque<device::Task> tasks_;
};

Loop::Loop(std::shared_ptr<Stepper> stepper)
    : stepper_(std::move(stepper)),
      lane_(stepper_->job().device().borrow_lane(device::Timing::none)),
      queue_(std::make_shared<Queue>()),
      snapshot_every_(stepper_->job().job().options.snapshot_every),
      stretch_length_(first_stretch) {
  const job::Instance& instance = stepper_->job().job().instance;
  for (std::size_t index = 0; index < instance.buffers.size(); ++index) {
    if (instance.buffers[index].spec->save) saved_.push_back(index);
  }
  if (const auto& loop = instance.spec->loop) {
    steps_ = loop->steps.size(stepper_->job().scope());
    if (loop->until) read_until(*loop);
  }
  stepper_->job().device().feeder().attach(queue_);
}

void Loop::read_until(const job::LoopSpec& loop) {
  const job::Scope& scope = stepper_->job().scope();
  const job::Instance& instance = stepper_->job().job().instance;
  must_converge_ = loop.must_converge.holds(scope);
  const auto never_holds = [&](const job::Expression& part) {
    return part.is_known(scope) && !part.holds(scope);
  };
  if (std::ranges::any_of(loop.until->conjuncts(), never_holds)) return;
  until_ = loop.until;
  check_every_ = loop.check_every.size(scope);
  if (check_every_ == 0) loop.check_every.fail("check_every must be at least 1");
  for (const std::string& name : until_->names()) {
    const auto index = instance.find_buffer(name);
    if (!index || instance.buffers[*index].role() != job::Role::state) continue;
    if (stepper_->bytes_in(*index) != size_of(instance.buffers[*index].type.scalar)) {
      until_->fail("'" + name + "' must hold just one value");
    }
    watched_.push_back(*index);
  }
}

bool Loop::is_check(std::uint64_t step) const {
  return until_ && step > 0 && (step % check_every_ == 0 || step == steps_);
}

bool Loop::is_snapshot(std::uint64_t step) const {
  return snapshot_every_ && step % *snapshot_every_ == 0;
}

std::shared_ptr<Stretch> Loop::plan_next(std::uint64_t begin) const {
  std::uint64_t end = begin + std::min(stretch_length_, steps_ - begin);
  if (until_) end = std::min(end, next_multiple(begin, check_every_));
  if (snapshot_every_) end = std::min(end, next_multiple(begin, *snapshot_every_));
  std::vector<std::size_t> wanted = is_snapshot(end) ? saved_ : std::vector<std::size_t>();
  if (is_check(end)) wanted.insert(wanted.end(), watched_.begin(), watched_.end());
  return stepper_->plan(begin, end, wanted);
}

Loop::Queued Loop::send(std::shared_ptr<Stretch> stretch) {
  const auto done = std::make_shared<std::promise<void>>();
  std::future<void> end = done->get_future();
  queue_->push(
      {lane_,
       [stepper = stepper_, stretch](device::Lane& lane) { stepper->enqueue(lane, *stretch); },
       [done](const auto&, const std::exception_ptr& error) {
         error ? done->set_exception(error) : done->set_value();
       }});
  stepper_->job().device().feeder().wake();
  return {std::move(stretch), std::move(end)};
}

bool Loop::until_holds(const Stretch& stretch) const {
  job::Scope scope(&stepper_->job().scope());
  scope.set("step", stretch.end - 1);
  for (const std::size_t index : watched_) {
    const job::Buffer& buffer = stepper_->job().job().instance.buffers[index];
    scope.set(buffer.name(), job::decode(stretch.copies.at(index).get(), buffer.type.scalar));
  }
  return until_->holds(scope);
}

std::optional<LoopEnd> Loop::run(const OnStretch& on_stretch) {
  const device::Clock::time_point began = device::Clock::now();
  device::Clock::time_point last_end = began;
  std::deque<Queued> queued;
  std::uint64_t sent = 0;
  bool converged = false;
  const auto top_up = [&] {
    // Steps past a check would change the state that the loop may have to end with.
    while (!converged && sent < steps_ && queued.size() < stretches_queued &&
           (queued.empty() || !is_check(sent))) {
      queued.push_back(send(plan_next(sent)));
      sent = queued.back().stretch->end;
      if (stretch_length_ < usual_stretch) stretch_length_ *= stretch_growth;
    }
  };

  for (top_up(); !queued.empty();) {
    queued.front().done.get();
    const std::shared_ptr<const Stretch> ended = std::move(queued.front().stretch);
    queued.pop_front();
    const device::Clock::time_point now = device::Clock::now();
    if (ended->end - ended->begin == usual_stretch && now - last_end < brief_stretch) {
      stretch_length_ = Stepper::longest_stretch;
    }
    last_end = now;
    converged = is_check(ended->end) && until_holds(*ended);
    top_up();
    if (!on_stretch(ended, is_snapshot(ended->end))) return std::nullopt;
  }

  const std::shared_ptr<Stretch> last = stepper_->plan(sent, sent, saved_);
  last->is_final = true;
  send(last).done.get();
  return LoopEnd{last, must_converge_ && !converged,
                 std::chrono::duration<double>(last_end - began).count()};
}

}  // namespace clyoke::run
