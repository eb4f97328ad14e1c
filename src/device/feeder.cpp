#include "device/feeder.h"

#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "base/spin.h"
#include "schedule/fair_share.h"

namespace clyoke::device {

class Feeder::Loop {
 public:
  explicit Loop(Polling polling) : is_eager_(polling == Polling::eager) {}

  void run() {
    // The default slack of 50 us would be longer than the shortest sleep.
    prctl(PR_SET_TIMERSLACK, 5000UL);
    do {
      finish_ended();
      while (start_next()) finish_ended();
    } while (sleep());
  }

 private:
  friend Feeder;
  using RunId = schedule::FairShare::RunId;

  /// A run's work on this device.
  struct Backlog {
    std::shared_ptr<Client> client;
    std::list<std::weak_ptr<TaskSource>> sources;
    int running = 0;

    /// The first source that has a task, which goes to the back if it is `taken` from.
    std::shared_ptr<TaskSource> ready_source(bool taken) {
      sources.remove_if([](const auto& known) { return known.expired(); });
      for (auto known = sources.begin(); known != sources.end(); ++known) {
        auto source = known->lock();
        if (!source || !source->has_task()) continue;
        if (taken) sources.splice(sources.end(), sources, known);
        return source;
      }
      return nullptr;
    }
  };
  struct Running {
    Task task;
    RunId run;
    Clock::time_point began;
    Submission submission;
    schedule::FairShare::Ticket ticket = 0;
    std::exception_ptr error;
    bool is_awaited = false;
  };

  schedule::Time now() const { return std::chrono::duration<double>(Clock::now() - born_).count(); }

  void admit_newcomers() {
    std::unique_lock lock(mutex_);
    const auto newcomers = std::exchange(newcomers_, {});
    lock.unlock();
    for (const auto& [source, client] : newcomers) {
      // The backlog keeps the client alive, so its address is its own.
      const auto run = reinterpret_cast<RunId>(client.get());
      shares_.join(run, client->share());
      backlogs_[run].client = client;
      backlogs_[run].sources.push_back(source);
    }
  }

  bool start_next() {
    admit_newcomers();
    std::vector<RunId> ready;
    for (auto entry = backlogs_.begin(); entry != backlogs_.end();) {
      auto& [run, backlog] = *entry;
      const bool has_task = backlog.ready_source(false) != nullptr;
      // A run that is cancelled can leave at any moment, even with a task.
      const bool has_left = backlog.running == 0 && backlog.client.use_count() == 1;
      if (has_task && !has_left) ready.push_back(run);
      if (has_left) shares_.leave(run);
      entry = has_left ? backlogs_.erase(entry) : std::next(entry);
    }
    const std::optional<RunId> run = shares_.pick(ready, now());
    if (!run) return false;
    if (const auto source = backlogs_.at(*run).ready_source(true)) start(source->take_task(), *run);
    return true;
  }

  void start(Task task, RunId run) {
    Backlog& backlog = backlogs_.at(run);
    ++backlog.running;
    was_brief_ = task.is_brief;
    Running running{std::move(task), run, Clock::now()};
    Queue& queue = *running.task.queue;
    for (const Running& other : running_) {
      if (other.run != run) queue.take_turn_after(other.submission);
    }
    start_clock_if_due(running);
    const schedule::Time began = now();
    try {
      running.task.enqueue(queue);
    } catch (...) {
      running.error = std::current_exception();
    }
    // What was queued before a failure still runs, and must keep its memory until it ends.
    running.submission = queue.send();
    running.ticket = shares_.started(run, running.submission.load().occupancy, began);
    running_.push_back(std::move(running));
    last_progress_ = Clock::now();
  }

  /// A run's timeout does not count the time in which its task may be behind another run's.
  void start_clock_if_due(Running& running) {
    for (const Running& earlier : running_) {
      if (&earlier == &running) break;
      if (earlier.run != running.run) return;
    }
    if (!std::exchange(running.is_awaited, true)) backlogs_.at(running.run).client->expect_answer();
  }

  void finish_ended() {
    running_.remove_if([this](Running& running) {
      if (!running.submission.has_ended()) return false;
      finish(running);
      return true;
    });
    for (Running& running : running_) start_clock_if_due(running);
    constexpr std::chrono::seconds suspiciously_long(2);
    if (!running_.empty() && Clock::now() - running_.front().began > suspiciously_long) {
      running_.front().submission.wait_in_background();
    }
  }

  void finish(Running& running) {
    Outcome outcome{{}, running.error, running.submission.load()};
    outcome.seconds = shares_.ended(running.ticket, now());
    outcome.was_shared = shares_.is_shared(now());
    try {
      outcome.intervals = running.submission.collect();
    } catch (...) {
      if (!outcome.error) outcome.error = std::current_exception();
    }
    last_progress_ = Clock::now();
    if (outcome.intervals.empty() && outcome.load.launches > 0) {
      outcome.intervals.push_back({Activity::kernel, running.began, last_progress_});
    }
    Backlog& backlog = backlogs_.at(running.run);
    if (running.is_awaited) backlog.client->answered();
    --backlog.running;
    running.task.done(outcome);
  }

  bool has_events() const {
    return woken_ || std::ranges::any_of(running_, &Submission::has_ended, &Running::submission);
  }

  /// Returns false when the thread should end.
  bool sleep() {
    using namespace std::chrono_literals;
    // After one event the next is often near, and a sleep would last longer than a small task.
    const bool is_brisk = (is_eager_ || was_brief_) && Clock::now() - last_progress_ < 100us;
    const bool found_events = is_brisk && spin_on_own_core([this] { return has_events(); });
    std::unique_lock lock(mutex_);
    if (running_.empty()) {
      idle_ = true;
      changed_.notify_all();
      changed_.wait(lock, [this] { return woken_ || stopping_; });
      if (stopping_) return false;
      idle_ = false;
    } else if (!found_events) {
      // Polling in proportion to the wait so far is prompt for short tasks and cheap for long ones.
      const auto pause =
          std::clamp<Clock::duration>((Clock::now() - last_progress_) / (is_eager_ ? 16 : 4), 20us,
                                      shares_.is_shared(now()) && is_eager_ ? 200us : 1000us);
      changed_.wait_for(lock, pause, [this] { return woken_.load(); });
    }
    woken_ = false;
    return true;
  }

  const bool is_eager_;
  const Clock::time_point born_ = Clock::now();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::pair<std::weak_ptr<TaskSource>, std::shared_ptr<Client>>> newcomers_;
  /// Changed under the lock, and read without it while spinning.
  std::atomic<bool> woken_ = false;
  bool stopping_ = false;
  bool idle_ = false;

  // Only the feeder's thread touches these.
  schedule::FairShare shares_;
  std::map<RunId, Backlog> backlogs_;
  std::list<Running> running_;
  Clock::time_point last_progress_;
  bool was_brief_ = false;
};

Feeder::Feeder(Polling polling) : loop_(std::make_shared<Loop>(polling)) {
  std::thread([loop = loop_] { loop->run(); }).detach();
}

Feeder::~Feeder() {
  const std::scoped_lock lock(loop_->mutex_);
  loop_->woken_ = true;
  loop_->stopping_ = true;
  loop_->changed_.notify_all();
}

void Feeder::attach(std::weak_ptr<TaskSource> source, std::shared_ptr<Client> client) {
  const std::scoped_lock lock(loop_->mutex_);
  loop_->newcomers_.emplace_back(std::move(source), std::move(client));
}

void Feeder::wake() {
  std::unique_lock lock(loop_->mutex_);
  loop_->woken_ = true;
  lock.unlock();
  loop_->changed_.notify_all();
}

bool Feeder::wait_until_idle(Clock::time_point deadline) {
  std::unique_lock lock(loop_->mutex_);
  return loop_->changed_.wait_until(lock, deadline,
                                    [this] { return loop_->idle_ && !loop_->woken_; });
}

}  // namespace clyoke::device
