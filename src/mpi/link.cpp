#include "mpi/link.h"

#include <mpi.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <list>
#include <optional>
#include <utility>

#include "clyoke/error.h"

namespace clyoke::mpi {
namespace {

/// A message on its way out or in.
struct Transfer {
  MPI_Request request = MPI_REQUEST_NULL;
  int peer = 0;
  std::optional<Message> outgoing;
  std::string incoming;

  bool has_ended() {
    int is_done = 0;
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    return is_done != 0;
  }
};

void begin_receiving(std::list<Transfer>& transfers) {
  while (true) {
    int has_arrived = 0;
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_arrived, &matched, &status);
    if (has_arrived == 0) return;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Transfer& transfer = transfers.emplace_back();
    transfer.peer = status.MPI_SOURCE;
    transfer.incoming.resize(size);
    MPI_Imrecv(transfer.incoming.data(), size, MPI_BYTE, &matched, &transfer.request);
  }
}

/// Hands on what has arrived whole, keeping each sender's order. Returns whether there was any.
bool deliver(std::list<Transfer>& transfers, const Link::Handler& handler) {
  std::vector<int> held_back;
  return transfers.remove_if([&](Transfer& transfer) {
    if (std::ranges::count(held_back, transfer.peer) == 0 && transfer.has_ended()) {
      handler(transfer.peer, Message(std::move(transfer.incoming)));
      return true;
    }
    held_back.push_back(transfer.peer);
    return false;
  }) > 0;
}

}  // namespace

Link::Link() {
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  if (granted < MPI_THREAD_SERIALIZED) {
    throw Error(ErrorKind::device, "this MPI cannot be called from a second thread");
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  host_.assign(name.data(), length);
}

std::pair<std::vector<std::string>, std::size_t> Link::exchange_on_host(
    const std::string& own) const {
  MPI_Comm neighbours = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &neighbours);
  int place = 0;
  int count = 0;
  MPI_Comm_rank(neighbours, &place);
  MPI_Comm_size(neighbours, &count);
  std::string all(own.size() * count, '\0');
  const auto size = static_cast<int>(own.size());
  MPI_Allgather(own.data(), size, MPI_BYTE, all.data(), size, MPI_BYTE, neighbours);
  MPI_Comm_free(&neighbours);
  std::vector<std::string> parts(count);
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = all.substr(i * size, size);
  return {parts, place};
}

void Link::listen(Handler handler) {
  thread_ = std::thread([this, handler = std::move(handler)] { carry(handler); });
}

void Link::send(int receiver, Message message) {
  if (message.bytes().size() > INT_MAX) {
    throw Error(ErrorKind::arguments, "a chunk must stay under 2 GiB to be sent: lower --chunk");
  }
  const std::scoped_lock lock(mutex_);
  if (has_sent_last_) return;
  outbox_.emplace_back(receiver, std::move(message));
  posted_.notify_one();
}

void Link::send_last(const std::vector<int>& receivers, Kind kind) {
  const std::scoped_lock lock(mutex_);
  for (const int receiver : receivers) outbox_.emplace_back(receiver, Message(kind));
  has_sent_last_ = true;
  posted_.notify_one();
}

void Link::finish() {
  {
    const std::scoped_lock lock(mutex_);
    is_finishing_ = true;
  }
  if (thread_.joinable()) thread_.join();
  MPI_Finalize();
}

void Link::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

void Link::carry(const Handler& handler) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  prctl(PR_SET_TIMERSLACK, 5000UL);
  std::list<Transfer> sending;
  std::list<Transfer> receiving;
  Clock::time_point last_events = Clock::now();
  while (true) {
    // A large message moves only while both ends poll.
    const Clock::duration longest = sending.empty() && receiving.empty() ? 1000us : 50us;
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock,
                     std::clamp<Clock::duration>((Clock::now() - last_events) / 4, 20us, longest),
                     [this] { return !outbox_.empty(); });
    if (is_finishing_ && outbox_.empty() && sending.empty()) return;
    auto posted = std::exchange(outbox_, {});
    lock.unlock();

    for (auto& [receiver, message] : posted) {
      Transfer& transfer = sending.emplace_back();
      const std::string& bytes = transfer.outgoing.emplace(std::move(message)).bytes();
      MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, receiver, 0, MPI_COMM_WORLD,
                &transfer.request);
    }
    sending.remove_if([](Transfer& transfer) { return transfer.has_ended(); });
    begin_receiving(receiving);
    if (deliver(receiving, handler) || !posted.empty()) last_events = Clock::now();
  }
}

}  // namespace clyoke::mpi
