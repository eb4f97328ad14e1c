#include "mpi/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/signals.h"
#include "exec/errors.h"
#include "io/file/partial_file.h"

namespace clyoke::mpi {
namespace {

device::Info placed(device::Info info, int rank, const std::string& host) {
  info.id = fmt::format("{}/{}", rank, info.id);
  info.host = host;
  return info;
}

}  // namespace

Cluster::Cluster(Link& link) : link_(link), others_(link.size() - 1), ranks_(link.size()) {
  std::iota(others_.begin(), others_.end(), 1);
  link.listen([this](int sender, Message message) {
    const std::scoped_lock lock(mutex_);
    try {
      ++counts_[message.kind()];
      receive(sender, std::move(message));
    } catch (...) {
      const Error error = exec::as_error(std::current_exception());
      if (!failure_) failure_ = Error(error.kind(), origin_of(sender) + error.what());
    }
    heard_.notify_all();
  });
}

void Cluster::receive(int sender, Message message) {
  Rank& rank = ranks_[sender];
  rank.silence_s = 0;
  switch (message.kind()) {
    case Kind::hello:
      rank.host = message.take<std::string>();
      if (const std::string version = message.take<std::string>(); version != CLYOKE_VERSION) {
        throw Error(ErrorKind::arguments,
                    "it runs version " + version + ", and rank 0 " CLYOKE_VERSION);
      }
      rank.offered = message.take<std::vector<device::Info>>();
      return;
    case Kind::fatal:
      rank.host = message.take<std::string>();
      std::rethrow_exception(message.take<Failure>().exception());
    case Kind::agreed:
    case Kind::alive:
    case Kind::goodbye:
      return;
    default:
      const auto device = message.take<std::size_t>();
      rank.devices.at(device)->receive(std::move(message));
  }
}

std::string Cluster::origin_of(int rank) const {
  return fmt::format("rank {} on {}: ", rank, ranks_[rank].host);
}

void Cluster::check() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
}

void Cluster::await_all(Kind kind, const std::function<void()>& throw_if_stopped) {
  for (bool has_all = false; !has_all;) {
    std::unique_lock lock(mutex_);
    has_all = heard_.wait_for(lock, std::chrono::milliseconds(25),
                              [&] { return counts_[kind] == others_.size(); });
    lock.unlock();
    check();
    throw_if_stopped();
  }
}

void Cluster::enlist(exec::Resources& resources, bool wanted) {
  await_all(Kind::hello, cli::exit_if_stopped);
  const std::scoped_lock lock(mutex_);
  for (const auto& lazy : resources.devices) lazy->rename(placed(lazy->info(), 0, link_.host()));
  if (!wanted) return;
  for (const int number : others_) {
    Rank& rank = ranks_[number];
    for (const device::Info& info : rank.offered) {
      const std::size_t index = resources.devices.size();
      devices_[index] = std::make_shared<RemoteDevice>(
          link_, RemoteDevice::Address{number, rank.devices.size(), index, origin_of(number)},
          resources.pool);
      rank.devices.push_back(devices_[index]);
      resources.devices.push_back(
          std::make_shared<exec::LazyDevice>(placed(info, number, rank.host), 0));
    }
  }
}

void Cluster::agree_on(const Message& terms, const Interrupt& interrupt) {
  for (const int rank : others_) link_.send(rank, terms);
  await_all(Kind::agreed, [&] { interrupt.throw_if_raised(); });
}

void Cluster::begin_stream(exec::StreamTerms terms) {
  for (const auto& [index, device] : devices_) device->begin(terms);
  const job::Plan& plan = *terms.plan;
  Message message(Kind::stream, terms.is_sent, terms.keeps_inputs,
                  text_of(identity_of_stream(plan, plan.options, terms.is_sent)));
  put_sizes(message, plan.scope);
  message.put(plan.cut);
  agree_on(message, *terms.monitor->interrupt());
}

void Cluster::begin_sweep(const exec::Members& members, std::shared_ptr<exec::Monitor> monitor) {
  for (const auto& [index, device] : devices_) device->begin({.monitor = monitor});
  refuse_pipes(*members.load(0));
  agree_on(Message(Kind::sweep, text_of(*members.identity())), *monitor->interrupt());
  const std::scoped_lock lock(mutex_);
  sweep_ = members.sweep();
  // A few heartbeats at least.
  patience_s_ =
      std::clamp(members.load(0)->options.timeout.value_or(patience_s_), 2.0, patience_s_);
}

void Cluster::watch_for_frozen_ranks() {
  const std::scoped_lock lock(mutex_);
  const device::Clock::time_point now = device::Clock::now();
  // A longer gap means that this process was stopped too.
  const double passed_s =
      std::min(std::chrono::duration<double>(now - std::exchange(last_watched_, now)).count(), 0.5);
  for (const int number : others_) {
    Rank& rank = ranks_[number];
    if (!sweep_ || rank.is_revoked) continue;
    rank.silence_s += passed_s;
    if (rank.silence_s < patience_s_) continue;
    rank.is_revoked = true;
    link_.send(number, Message(Kind::revoked));
    const Error why(ErrorKind::device,
                    fmt::format("its rank has not answered for {} s", patience_s_));
    for (const auto& device : rank.devices) {
      device->revoke(why, [&](std::size_t member) {
        io::PartialFile::disown_all_in(sweep_->folder_of(member));
      });
    }
  }
}

std::shared_ptr<exec::split::Slab> Cluster::open_slab(std::size_t device,
                                                      const exec::Members& members,
                                                      const SlabTerms& terms,
                                                      std::shared_ptr<exec::Monitor> monitor) {
  refuse_pipes(*members.load(0));
  devices_.at(device)->begin({.monitor = std::move(monitor)});
  return devices_.at(device)->open_slab(text_of(*members.identity()), terms);
}

std::shared_ptr<exec::Worker> Cluster::await_worker(std::size_t device) {
  devices_.at(device)->await_ready();
  return devices_.at(device);
}

void Cluster::start_member(std::size_t device, exec::MemberTask task) {
  devices_.at(device)->start_member(task);
}

void Cluster::dismiss(int status) {
  link_.send_last(others_, Kind::stop);
  std::unique_lock lock(mutex_);
  const bool all_left = heard_.wait_for(lock, std::chrono::seconds(10),
                                        [&] { return counts_[Kind::goodbye] == others_.size(); });
  lock.unlock();
  if (!all_left) Link::abort(status);
  link_.finish();
}

}  // namespace clyoke::mpi
