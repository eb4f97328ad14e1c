#include "mpi/agent.h"

#include <atomic>
#include <chrono>
#include <mutex>

#include "base/event_queue.h"
#include "cli/process.h"
#include "cli/run.h"
#include "cli/run_request.h"
#include "cli/signals.h"
#include "exec/prepare/compile.h"
#include "exec/prepare/load.h"
#include "io/file/partial_file.h"
#include "mpi/lent_device.h"

namespace clyoke::mpi {
namespace {

constexpr std::chrono::milliseconds heartbeat(250);

/// It is never destroyed, since drivers may hold its threads until the process ends.
class Agent {
 public:
  explicit Agent(Link& link) : link_(link) {
    link.listen([this](int /*sender*/, Message message) {
      if (message.kind() == Kind::stop) return stop();
      // This rank was frozen, and its members have gone to others.
      if (message.kind() == Kind::revoked) return context_.interrupt->raise();
      event_queue_.post([this, message = std::move(message)](double) { obey(message); });
    });
  }

  void open(const HostShare& share, cli::Arguments arguments) {
    const cli::Flags flags = cli::read_run_command(arguments);
    flags.expect_words(1);
    spec_ = Access::spec(Job::open(flags.words().front()));
    options_ = cli::run_options(flags);
    resources_ = Access::resources(engine_.emplace(cli::engine_options(flags)));
    share.keep_own_devices(*resources_);
    context_.pool = resources_->pool;

    std::vector<device::Info> offered;
    for (const auto& lazy : resources_->devices) {
      offered.push_back(lazy->info());
      devices_.push_back(
          std::make_shared<LentDevice>(link_, devices_.size(), lazy, resources_->pool));
    }
    link_.send(0, Message(Kind::hello, link_.host(), std::string(CLYOKE_VERSION), offered));
    if (devices_.empty()) return;
    try {
      spec_ = exec::completed(spec_, options_, *resources_, *context_.interrupt);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::device) throw;
      device_failure_ = std::current_exception();
    }
  }

  void take_turn() {
    event_queue_.handle_events(std::chrono::milliseconds(25));
    if (const auto signal = cli::stop_signal()) {
      let_members_save();
      cli::exit_now(128 + *signal);
    }
    if (const auto now = device::Clock::now(); members_ && now - last_heartbeat_ > heartbeat) {
      last_heartbeat_ = now;
      link_.send(0, Message(Kind::alive));
    }
    cli::catch_faults();
    if (const auto fault = cli::fault(); fault && !has_failed_) throw cli::with_advice(*fault);
    for (const auto& device : devices_) {
      if (options_.timeout) device->enforce(*options_.timeout);
    }
  }

  /// Reports the exception that is being handled. Rank 0 will then end the run.
  void give_up() {
    event_queue_.close();
    if (has_failed_.exchange(true)) return;
    link_.send(0, Message(Kind::fatal, link_.host(), Failure::of(std::current_exception())));
  }

  bool is_dismissed() const { return is_dismissed_; }

  /// Members that are cancelled keep their checkpoints and remove their other partial files.
  void let_members_save() const {
    context_.interrupt->raise();
    if (members_) resources_->shut_down(std::chrono::seconds(2));
  }

 private:
  void stop() {
    link_.send_last({0}, Kind::goodbye);
    is_dismissed_ = true;
    context_.interrupt->raise();
    event_queue_.post([](double) {});
  }

  void obey(Message message) {
    if (devices_.empty()) return link_.send(0, Message(Kind::agreed));
    if (message.kind() == Kind::stream) return begin_stream(message);
    if (message.kind() == Kind::sweep) return begin_sweep(message);
    const std::shared_ptr<LentDevice>& device = devices_.at(message.take<std::size_t>());
    if (message.kind() == Kind::chunk) return device->start_chunk(message, options_.map_files);
    if (message.kind() == Kind::order) return device->take_order(message);
    if (message.kind() == Kind::slab_closed) return device->close_slab(message);
    resources_->spawn([this, device, message] {
      if (message.kind() == Kind::member) return device->run_member(message, members_, context_);
      device->open_slab(message, std::bind_front(&Agent::single_run, this));
    });
  }

  /// Its files are read only when a slab is wanted, and most single runs want none.
  std::shared_ptr<const exec::Members> single_run() {
    // Rank 0 has judged the sizes, by the devices of all.
    constexpr std::size_t slabs = 1 << 16;
    const std::scoped_lock lock(loading_);
    if (!single_run_) {
      single_run_ = std::make_shared<exec::Members>(
          spec_, options_, resources_->largest_allocation(), context_, slabs);
    }
    return single_run_;
  }

  void begin_stream(Message& terms) {
    if (device_failure_) {
      for (const auto& device : devices_) device->refuse(device_failure_);
      return link_.send(0, Message(Kind::agreed));
    }
    const auto is_sent = terms.take<bool>();
    const auto keeps_inputs = terms.take<bool>();
    job::Plan unloaded = job::make_plan(spec_, options_);
    check_identity(terms, identity_of_stream(unloaded, options_, is_sent));
    link_.send(0, Message(Kind::agreed));

    resources_->open_early();
    const auto plan =
        exec::load_buffers(std::move(unloaded), resources_->largest_allocation(), context_);
    const auto source = is_sent ? nullptr : exec::open_source(*plan, context_);
    take_sizes(terms, plan->scope);
    plan->cut = terms.take<job::Cut>();
    if (source) source->adopt(*plan, 0);
    for (const auto& device : devices_) {
      resources_->spawn([device, plan, source, keeps_inputs] {
        device->prepare_stream(*plan, source, keeps_inputs);
      });
    }
  }

  void begin_sweep(Message& terms) {
    resources_->open_early();
    members_ = std::make_shared<exec::Members>(spec_, options_, resources_->largest_allocation(),
                                               context_);
    check_identity(terms, *members_->identity());
    const std::string list = members_->sweep().list_path();
    std::error_code ignored;
    if (!std::filesystem::exists(list + io::PartialFile::suffix, ignored)) {
      throw Error(ErrorKind::output,
                  "it does not see the folder in which rank 0 has begun '" + list + "'");
    }
    link_.send(0, Message(Kind::agreed));
  }

  Link& link_;
  EventQueue event_queue_;
  io::ReadContext context_{nullptr, std::make_shared<Interrupt>()};
  std::atomic<bool> is_dismissed_ = false;
  std::atomic<bool> has_failed_ = false;

  std::shared_ptr<const job::Spec> spec_;
  RunOptions options_;
  std::optional<Engine> engine_;
  std::shared_ptr<exec::Resources> resources_;
  std::vector<std::shared_ptr<LentDevice>> devices_;
  std::shared_ptr<const exec::Members> members_;
  device::Clock::time_point last_heartbeat_;
  std::mutex loading_;
  std::shared_ptr<const exec::Members> single_run_;
  /// Set if no device could even compile a bare kernel.
  std::exception_ptr device_failure_;
};

}  // namespace

void serve(Link& link, const HostShare& share, cli::Arguments arguments) {
  cli::set_standard_output_aside();
  Agent agent(link);
  for (bool is_open = false; !agent.is_dismissed();) {
    try {
      if (!std::exchange(is_open, true)) agent.open(share, arguments);
      agent.take_turn();
    } catch (...) {
      agent.give_up();
    }
  }
  agent.let_members_save();
  link.finish();
  cli::exit_now(0);
}

}  // namespace clyoke::mpi
