#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "mpi/message.h"

namespace clyoke::mpi {

/// This process's end of MPI, and the only code that calls it. One thread carries every message,
/// and sleeps between polls, since a blocking call would spin a core that kernels need.
class Link {
 public:
  /// Runs on the link's thread, so it must be brief and must not throw.
  using Handler = std::function<void(int sender, Message)>;

  Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }
  const std::string& host() const { return host_; }

  /// What each rank of this host gave, in their order, and this one's place among them. All must
  /// call it before `listen`, with the same number of bytes.
  std::pair<std::vector<std::string>, std::size_t> exchange_on_host(const std::string& own) const;

  void listen(Handler handler);
  /// Any thread may send. Messages to one rank arrive in order.
  void send(int receiver, Message message);
  /// Sends these, and drops all that is sent after them.
  void send_last(const std::vector<int>& receivers, Kind kind);
  /// Waits for what has been sent, and for all other ranks to do the same.
  void finish();
  /// Ends every rank.
  [[noreturn]] static void abort(int status);

 private:
  void carry(const Handler& handler);

  int rank_ = 0;
  int size_ = 1;
  std::string host_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<std::pair<int, Message>> outbox_;
  bool has_sent_last_ = false;
  bool is_finishing_ = false;
  std::thread thread_;
};

}  // namespace clyoke::mpi
