#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>

#include "clyoke/error.h"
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
  slab_ready,
  order_done,
  work_failed,
  alive,
  goodbye,
  // From rank 0.
  stream,
  sweep,
  chunk,
  member,
  slab,
  order,
  slab_closed,
  revoked,
  stop,
};

/// The members that stand for a struct which is not plain, as a tuple of pointers to them.
template <class Struct>
inline constexpr auto members_of = nullptr;

/// Values end to end, taken out in the order that they were put in. All ranks run one build on one
/// kind of processor, so plain values go as they lie in memory. Copies share the bytes.
class Message {
 public:
  explicit Message(Kind kind, const auto&... values) {
    put(kind);
    (put(values), ...);
  }
  explicit Message(std::string received)
      : bytes_(std::make_shared<std::string>(std::move(received))) {}

  Kind kind() const { return static_cast<Kind>(bytes_->front()); }
  const std::string& bytes() const { return *bytes_; }

  /// A value is plain, text, Bytes, a vector, or a struct that has `members_of`.
  template <class Value>
  Message& put(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      bytes_->append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else if constexpr (std::is_convertible_v<Value, std::string>) {
      const std::string& text = value;
      put(text.size()).bytes_->append(text);
    } else if constexpr (std::is_same_v<Value, Bytes>) {
      put(value.size);
      bytes_->append(padding_after(bytes_->size()), '\0');
      bytes_->append(reinterpret_cast<const char*>(value.memory.get()), value.size);
    } else if constexpr (requires { value.begin(); }) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      std::apply([&](auto... member) { (put(value.*member), ...); }, members_of<Value>);
    }
    return *this;
  }

  /// Bytes point into the message, which they keep alive.
  template <class Value>
  Value take() {
    Value value;
    take_into(value);
    return value;
  }

 private:
  template <class Value>
  void take_into(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      std::memcpy(static_cast<void*>(&value), advance(sizeof(value)), sizeof(value));
    } else if constexpr (std::is_convertible_v<Value, std::string>) {
      const auto size = take<std::size_t>();
      value = std::string(advance(size), size);
    } else if constexpr (std::is_same_v<Value, Bytes>) {
      const auto size = take<std::size_t>();
      advance(padding_after(taken_));
      value = {{bytes_, reinterpret_cast<std::byte*>(advance(size))}, size};
    } else if constexpr (requires { value.begin(); }) {
      value.resize(take<std::size_t>());
      for (auto& item : value) take_into(item);
    } else {
      std::apply([&](auto... member) { (take_into(value.*member), ...); }, members_of<Value>);
    }
  }

  /// Bytes are read in place, as values of any type.
  static std::size_t padding_after(std::size_t size) { return -size % alignof(std::max_align_t); }

  char* advance(std::size_t size) {
    if (size > bytes_->size() - taken_) {
      throw Error(ErrorKind::device, "a message is too short; do all ranks run the same build?");
    }
    taken_ += size;
    return bytes_->data() + taken_ - size;
  }

  std::shared_ptr<std::string> bytes_ = std::make_shared<std::string>();
  std::size_t taken_ = sizeof(Kind);
};

}  // namespace clyoke::mpi
