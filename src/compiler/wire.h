#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "compiler/analysis.h"
#include "compiler/fusion.h"
#include "compiler/rewrite.h"
#include "compiler/source.h"

// What passes between clyoke and its helper program. The helper gets one `Request` and sends
// `Reply`s, of which some are questions, until it has sent the answer or a `Failure`.
namespace clyoke::compiler {

/// What the helper may spend on one request.
inline constexpr std::uint64_t most_seconds = 60;
inline constexpr std::uint64_t most_bytes = std::uint64_t{2} << 30;

/// The statuses that the helper ends with where it cannot send a `Failure`.
enum class Exit : std::uint8_t {
  other_version = 3,
  out_of_time,
  out_of_memory,
  /// The dynamic loader's.
  cannot_load = 127,
};

struct RewriteRequest {
  std::string text;
  Dialect dialect;
  std::variant<Rewrite, Fusion> rewrite;
};
using Request = std::variant<Source, RewriteRequest>;

/// Wants `Macros` back. A `FileName` is the other question, and wants an optional `SourceFile`.
struct MacroQuestion {
  std::vector<std::string> names;
};
/// What stands if the helper crashes before its next reply.
struct Draft {
  Analysis analysis;
};
struct Failure {
  std::string message;
};
using Reply = std::variant<FileName, MacroQuestion, Draft, Failure, Analysis, RewrittenKernel>;

/// A cached analysis. It holds for as long as each file that was asked for has the same hash.
struct Manifest {
  std::vector<std::pair<FileName, std::string>> files;
  Analysis analysis;
};

/// For the types above. The bytes suit only this build of clyoke.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view bytes);

/// One end of a socket that carries whole messages.
class Channel {
 public:
  /// Once `interrupt` is raised, a wait throws ErrorKind::cancelled.
  Channel(Descriptor socket, const Interrupt& interrupt)
      : socket_(std::move(socket)), interrupt_(interrupt) {}

  /// If the other end has gone, the next `receive` says so.
  void send(std::string_view message);
  /// Nothing if the other end has gone.
  std::optional<std::string> receive();

 private:
  void write_all(std::string_view bytes);
  bool read_all(char* bytes, std::size_t size);

  Descriptor socket_;
  const Interrupt& interrupt_;
};

}  // namespace clyoke::compiler
