#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "job/spec.h"

namespace clyoke::job {

enum class Content : std::uint8_t { numbers, structs, lines, bytes, graph };

/// A buffer is one or more blocks of device memory: X, X_spans, X_at, X_offsets and so on.
enum class Part : std::uint8_t { data, spans, at, offsets, neighbors, weights, ids };

constexpr bool is_streamed(Role role) {
  return role == Role::input || role == Role::output;
}

/// Whether a total also says which record won.
inline bool picks_a_record(const BufferSpec& buffer) {
  return buffer.combine == Combine::argmin || buffer.combine == Combine::argmax;
}

/// What a buffer of this `type` holds. Throws if that does not suit its role or its other keys.
Content content_of(const BufferSpec& buffer, const std::string& type);

/// The same before parameters are known, when a type with a placeholder counts as numbers.
Content declared_content(const BufferSpec& buffer);

/// Whether a buffer's `direction` is an expression, rather than a word with placeholders.
bool is_direction_expression(std::string_view direction);
Direction direction_named(const std::string& word, std::string_view origin);

/// A number that comes with a buffer, such as X_count.
struct NamedSize {
  std::string name;
  bool is_per_chunk = false;
};
std::vector<NamedSize> sizes_of(const BufferSpec& buffer, Content content);

/// A block of memory that comes with a buffer, such as X or X_spans.
struct NamedPart {
  std::string name;
  Part part = Part::data;
};
std::vector<NamedPart> parts_of(const BufferSpec& buffer, Content content);

}  // namespace clyoke::job
