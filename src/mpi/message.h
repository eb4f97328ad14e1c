#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "data/record_batch.h"

namespace clyoke::mpi {

/// Rank 0 talks with each other rank, and those never with each other.
enum class Kind : std::uint8_t {
  // To rank 0.
  hello,
  agreed,
  fatal,
  device_ready,
  device_refused,
  chunk_started,
  chunk_done,
  member_ready,
  member_stepped,
  member_done,
  work_failed,
  goodbye,
  // From rank 0.
  stream,
  sweep,
  chunk,
  member,
  stop,
};

/// Values end to end, taken out in the order that they were put in. All ranks run one build on one
/// kind of processor, so plain values go as they lie in memory. Copies share the bytes.
class Message {
 public:
  explicit Message(Kind kind) { put(kind); }
  explicit Message(std::string received);

  Kind kind() const { return static_cast<Kind>(bytes_->front()); }
  const std::string& bytes() const { return *bytes_; }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  Message& put(const Value& value) {
    bytes_->append(reinterpret_cast<const char*>(&value), sizeof(value));
    return *this;
  }
  Message& put_text(std::string_view text);
  Message& put_block(std::span<const std::byte> block);

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  Value take() {
    Value value;
    std::memcpy(static_cast<void*>(&value), advance(sizeof(value)), sizeof(value));
    return value;
  }
  std::string take_text();
  /// Points into the message, which it keeps alive.
  Bytes take_block();

 private:
  char* advance(std::size_t size);

  std::shared_ptr<std::string> bytes_ = std::make_shared<std::string>();
  std::size_t taken_ = sizeof(Kind);
};

}  // namespace clyoke::mpi
