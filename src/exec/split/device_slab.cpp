#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <utility>

#include "compiler/wire.h"
#include "device/feeder.h"
#include "exec/errors.h"
#include "exec/iterate/stepper.h"
#include "exec/split/slab.h"
#include "job/shapes.h"

namespace clyoke::exec::split {
namespace {

std::shared_ptr<const job::Plan> pinned(job::Plan plan, const SlabTerms& terms) {
  for (const SlabTerms::Name& value : terms.names) {
    if (value.found.size == 0) plan.pinned_tuning[value.name] = value.tuning;
  }
  return std::make_shared<job::Plan>(std::move(plan));
}

Overrides overrides_for(const SlabTerms& terms) {
  Overrides overrides{.tuning = Tuning()};
  overrides.analysis = std::make_shared<compiler::Analysis>(
      std::get<compiler::Analysis>(compiler::decode<compiler::Reply>(terms.analysis)));
  overrides.set_up_elsewhere = [names = terms.names](const DeviceJob& job, auto,
                                                     job::Scope& scope) {
    const job::Plan& plan = job.plan();
    for (const auto& [name, tuning, found] : names) {
      if (found.size > 0)
        scope.set(name, found.memory.get(), plan.buffers[*plan.find_buffer(name)].type.scalar);
    }
    job::name_known_shapes(plan, scope);
    return WindowMap();
  };
  return overrides;
}

class DeviceSlab : public Slab,
                   public device::TaskSource,
                   public std::enable_shared_from_this<DeviceSlab> {
 public:
  DeviceSlab(std::shared_ptr<device::Device> device, const job::Plan& plan, const SlabTerms& terms,
             std::shared_ptr<DeviceSession> session)
      : session_(std::move(session)),
        job_(std::move(device), pinned(plan, terms), overrides_for(terms)),
        terms_(terms) {
    for (const auto& [index, loaded] : plan.loaded) {
      for (const auto& [part, content] : loaded.parts)
        windows_[{index, part}] = Window::whole(content.bytes.size * content.repeats);
    }
    for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
      if (plan.buffers[index].role() == job::Role::table) continue;
      fillings_[index] = job_.filling_of(index);
      windows_[{index}] = Window::whole(fillings_[index].size);
    }
    // This builds the kernels, and the builds will do for any windows.
    prepare_launches();
  }

  void submit(Order order, Done done) override {
    device::Feeder& feeder = job_.device().feeder();
    {
      const std::scoped_lock lock(mutex_);
      waiting_.push_back(std::make_shared<Waiting>(Waiting{std::move(order), std::move(done)}));
      if (!std::exchange(is_attached_, true)) feeder.attach(weak_from_this(), session_->client());
    }
    feeder.wake();
  }

  Bytes room_for(std::size_t size) override {
    return {job_.device().borrow_host_memory(size), size};
  }

  bool has_task() const override {
    const std::scoped_lock lock(mutex_);
    return !waiting_.empty();
  }

  device::Task take_task() override {
    const std::scoped_lock lock(mutex_);
    const std::shared_ptr<Waiting> next = std::move(waiting_.front());
    waiting_.pop_front();
    const auto self = shared_from_this();
    return {queue_, [self, next](device::Queue& queue) { self->enqueue(queue, *next); },
            [self, next](const device::Outcome& outcome) { self->answer(*next, outcome); }};
  }

 private:
  struct Waiting {
    Order order;
    Done done;
    device::Clock::time_point began;
    std::vector<LaunchReadback> readbacks;
  };

  void prepare_launches() {
    launches_.clear();
    launches_of_.clear();
    for (const SlabTerms::Form& form : terms_.forms) {
      if (&form != terms_.forms.data() && (&form - 1)->entry == form.entry) {
        launches_of_.push_back(launches_of_.back());
        continue;
      }
      launches_.emplace_back(job_, job_.run_kernels().at(form.entry), job_.scope(), windows_,
                             Occasion::every_step, form.slicing);
      launches_of_.push_back(launches_.size() - 1);
    }
  }

  void hold(device::Queue& queue, const std::vector<Order::Holding>& holdings) {
    namings_.clear();
    MemoryMap memory;
    for (const auto& [part, window, whole_size] : holdings) {
      windows_[part] = {window.begin, window.size(), whole_size};
      memory[part] = job_.device().allocate(window.size());
    }
    for (std::size_t i = 0; i < terms_.probes.size(); ++i) {
      const std::uint64_t size = Stepper::longest_batch * terms_.probes[i].bytes.size();
      windows_[series_of(i)] = Window::whole(size);
      memory[series_of(i)] = job_.device().allocate(size);
    }
    for (const SlabTerms::Form& form : terms_.forms) {
      for (const std::size_t buffer : form.reduces) {
        spares_[{buffer}] = job_.device().allocate(windows_.at({buffer}).size);
        queue.fill(spares_.at({buffer}), zero_, windows_.at({buffer}).size);
      }
    }
    const job::Plan& plan = job_.plan();
    do {
      namings_.push_back(memory);
      if (!plan.spec->loop) break;
      for (const auto& [one, other] : plan.spec->loop->swap)
        memory.at({*plan.find_buffer(one)}).swap(memory.at({*plan.find_buffer(other)}));
    } while (memory != namings_.front());
    prepare_launches();
  }

  job::BufferPart series_of(std::size_t probe) const {
    return {job_.plan().buffers.size() + probe};
  }
  const MemoryMap& memory_at(std::uint64_t step) const {
    if (namings_.empty()) throw Error(ErrorKind::device, "its slab has no memory");
    return namings_[step % namings_.size()];
  }

  void carry_out(device::Queue& queue, const Command& command, std::uint64_t step) {
    const MemoryMap& memory = memory_at(step);
    const std::size_t index = command.action.index;
    const auto launch = [&](const MemoryMap& on) {
      job::set_built_in(*job_.plan().spec, scope_, "step", step);
      launches_[launches_of_[index]].enqueue_slice(queue, scope_, on, command.ids.begin,
                                                   command.ids.size());
    };
    switch (command.action.kind) {
      case Action::Kind::launch:
        return launch(memory);
      case Action::Kind::repeat: {
        MemoryMap spared = memory;
        for (const std::size_t buffer : terms_.forms[index].reduces)
          spared[{buffer}] = spares_.at({buffer});
        return launch(spared);
      }
      case Action::Kind::reset:
        return fillings_.at(index).enqueue(queue, memory.at({index}), windows_.at({index}));
      case Action::Kind::clear:
        return queue.fill(memory.at({index}), zero_, windows_.at({index}).size);
      case Action::Kind::probe: {
        const auto& [buffer, bytes] = terms_.probes[index];
        return queue.copy(memory.at({buffer}), bytes.begin - windows_.at({buffer}).begin,
                          memory.at(series_of(index)),
                          (step - 1) % Stepper::longest_batch * bytes.size(), bytes.size());
      }
      case Action::Kind::swap:
        return;
    }
  }

  void enqueue(device::Queue& queue, Waiting& waiting) {
    waiting.began = device::Clock::now();
    const Order& order = waiting.order;
    if (!order.holdings.empty()) hold(queue, order.holdings);
    const MemoryMap& memory = memory_at(order.step + order.row);
    for (const auto& [part, offset, bytes] : order.uploads)
      queue.upload(memory.at(part), bytes.view(), offset - windows_.at(part).begin);
    for (const Command& command : order.commands)
      carry_out(queue, command, order.step + command.action.row);
    for (const auto& [part, offset, bytes] : order.downloads)
      queue.download(memory.at(part), bytes.writable(), offset - windows_.at(part).begin);
    for (std::size_t i = 0; order.verifies && i < launches_.size(); ++i)
      launches_[i].download(queue, waiting.readbacks.emplace_back(launches_[i].make_readback()));
  }

  void answer(const Waiting& waiting, const device::Outcome& outcome) {
    const device::Clock::time_point now = device::Clock::now();
    const std::chrono::duration<double> busy =
        now - std::max(std::exchange(last_end_, now), waiting.began);
    std::exception_ptr failure = failure_of([&] {
      if (outcome.error) std::rethrow_exception(outcome.error);
      session_->record(
          outcome, waiting.order.verifies ? job_.kernel_reports() : std::vector<KernelReport>());
      for (std::size_t i = 0; i < waiting.readbacks.size(); ++i)
        launches_[i].verify(waiting.readbacks[i]);
    });
    waiting.done(busy.count(), std::move(failure));
  }

  const std::shared_ptr<DeviceSession> session_;
  const DeviceJob job_;
  const SlabTerms terms_;
  const std::shared_ptr<device::Queue> queue_ = job_.device().borrow_queue(
      job_.plan().options.trace ? device::QueueMode::timed : device::QueueMode::last_only);
  const std::array<std::byte, 1> zero_{};
  std::map<std::size_t, Filling> fillings_;

  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<Waiting>> waiting_;
  bool is_attached_ = false;

  // Only the feeder's thread touches these.
  job::Scope scope_{&job_.scope()};
  WindowMap windows_;
  /// The memory by name at each step, until the swaps have come full circle.
  std::vector<MemoryMap> namings_;
  /// For the sums of work-items that another slab counts.
  MemoryMap spares_;
  std::deque<Launches> launches_;
  /// By form. Those of one entry share their kernel, and so must share what it has been given.
  std::vector<std::size_t> launches_of_;
  device::Clock::time_point last_end_;
};

}  // namespace

std::shared_ptr<Slab> open_slab(const job::Plan& plan, const SlabTerms& terms,
                                std::shared_ptr<DeviceSession> session) {
  std::shared_ptr<Slab> slab;
  session->prepare([&](std::shared_ptr<device::Device> device) {
    slab = std::make_shared<DeviceSlab>(std::move(device), plan, terms, session);
  });
  return slab;
}

}  // namespace clyoke::exec::split
