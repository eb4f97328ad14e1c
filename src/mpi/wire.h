#pragma once

#include <exception>

#include "device/info.h"
#include "exec/journal/identity.h"
#include "exec/peers.h"
#include "mpi/message.h"

// How the executors' types go into messages and come out again.
namespace clyoke::mpi {

/// A worker's capacity for records of 1, 2, 4... units, since lines may grow as a run goes on.
using Capacities = std::array<exec::Capacity, 27>;

template <>
inline constexpr auto members_of<device::Info> =
    std::tuple(&device::Info::id, &device::Info::name, &device::Info::type, &device::Info::units,
               &device::Info::memory_bytes, &device::Info::largest_allocation, &device::Info::fp64,
               &device::Info::lanes, &device::Info::local_memory, &device::Info::extensions,
               &device::Info::platform, &device::Info::driver, &device::Info::compute_capability);
template <>
inline constexpr auto members_of<Column> =
    std::tuple(&Column::type, &Column::width, &Column::values, &Column::spans);
template <>
inline constexpr auto members_of<RecordBatch> =
    std::tuple(&RecordBatch::rows, &RecordBatch::columns);
template <>
inline constexpr auto members_of<io::FileStart> =
    std::tuple(&io::FileStart::offset, &io::FileStart::name);
template <>
inline constexpr auto members_of<exec::Chunk> =
    std::tuple(&exec::Chunk::range, &exec::Chunk::size, &exec::Chunk::first,
               &exec::Chunk::following, &exec::Chunk::rows, &exec::Chunk::texts,
               &exec::Chunk::files, &exec::Chunk::inputs, &exec::Chunk::results);
template <>
inline constexpr auto members_of<job::Cut> = std::tuple(
    &job::Cut::how, &job::Cut::multiple, &job::Cut::most_records, &job::Cut::lookahead,
    &job::Cut::buffers, &job::Cut::has_inputs_in_step, &job::Cut::records, &job::Cut::may_escape,
    &job::Cut::has_strays, &job::Cut::has_whole_spans, &job::Cut::margin, &job::Cut::most_countable,
    &job::Cut::needs_first, &job::Cut::reason);
using Outcome = exec::MemberOutcome;
template <>
inline constexpr auto members_of<Outcome> =
    std::tuple(&Outcome::steps, &Outcome::stepping_s, &Outcome::failed_to_converge,
               &Outcome::last_test, &Outcome::warnings, &Outcome::files, &Outcome::had_checkpoint);

using SlabTerms = exec::split::SlabTerms;
template <>
inline constexpr auto members_of<SlabTerms::Name> =
    std::tuple(&SlabTerms::Name::name, &SlabTerms::Name::tuning, &SlabTerms::Name::found);
template <>
inline constexpr auto members_of<SlabTerms::Form> =
    std::tuple(&SlabTerms::Form::entry, &SlabTerms::Form::slicing, &SlabTerms::Form::reduces);
template <>
inline constexpr auto members_of<SlabTerms> =
    std::tuple(&SlabTerms::analysis, &SlabTerms::names, &SlabTerms::forms, &SlabTerms::probes);
template <>
inline constexpr auto members_of<exec::split::Transfer> = std::tuple(
    &exec::split::Transfer::part, &exec::split::Transfer::offset, &exec::split::Transfer::bytes);
/// Its downloads go after it, each as a `Wanted`, and their bytes come back in the reply.
using Order = exec::split::Order;
template <>
inline constexpr auto members_of<Order> =
    std::tuple(&Order::step, &Order::row, &Order::holdings, &Order::uploads, &Order::commands,
               &Order::verifies);
struct Wanted {
  job::BufferPart part;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// An exception, as it is sent.
struct Failure {
  static Failure of(const std::exception_ptr& cause);
  /// `origin` goes before the text, unless the device failed: that is named anyway.
  std::exception_ptr exception(const std::string& origin = "") const;

  enum class Type : std::uint8_t { error, memory_refused, access_fault };

  ErrorKind kind;
  Type type;
  std::string text;
  /// Of an access fault.
  bool is_escape;
  bool is_write;
  std::string reason;
};
template <>
inline constexpr auto members_of<Failure> =
    std::tuple(&Failure::kind, &Failure::type, &Failure::text, &Failure::is_escape,
               &Failure::is_write, &Failure::reason);

/// The sizes in a job's scope. Some follow from the first rows of the input, which may be sent.
void put_sizes(Message& message, const job::Scope& scope);
void take_sizes(Message& message, job::Scope& scope);

/// Puts in what one device has done since the last call, which `monitor` then forgets.
void put_activity(Message& message, exec::Monitor& monitor);
void take_activity(Message& message, exec::Monitor& monitor, std::size_t device);

/// Throws if a buffer that every rank must read comes from a pipe.
void refuse_pipes(const job::Plan& plan);
/// What every rank must agree on. The input is left out if it `is_sent`.
exec::Identity identity_of_stream(job::Plan plan, RunOptions options, bool is_sent);
std::string text_of(const exec::Identity& identity);
/// Throws, naming the difference, unless the message's next text is that of `identity`.
void check_identity(Message& message, const exec::Identity& identity);

}  // namespace clyoke::mpi
