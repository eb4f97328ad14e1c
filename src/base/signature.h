#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/scalar.h"

namespace clyoke {

/// An OpenCL scalar or vector type.
struct VectorType {
  Scalar scalar = Scalar::u8;
  unsigned lanes = 1;
  /// As in CUDA. In OpenCL C a vector of three takes the room of four.
  bool is_packed = false;

  bool is_padded() const { return lanes == 3 && !is_packed; }
  VectorType packed() const { return {scalar, lanes, lanes == 3}; }
  std::size_t size() const { return size_of(scalar) * (is_padded() ? 4 : lanes); }
  bool operator==(const VectorType&) const = default;
};

/// Reads names such as "float4" and "unsigned int".
std::optional<VectorType> vector_type_named(std::string_view name);

/// Images, samplers and pipes are `opaque`.
enum class Passing : std::uint8_t {
  value,
  global_pointer,
  constant_pointer,
  local_pointer,
  opaque
};

struct ArgumentSignature {
  std::string name;
  Passing passing = Passing::value;
  bool is_const = false;
  /// As the source spells the value or what is pointed at, without `*`.
  std::string type_name;
  /// With typedefs resolved. Empty for a struct or `void`.
  std::optional<VectorType> type;
  /// Of the value or of what is pointed at; 0 for `void`.
  std::size_t size = 0;
  /// For a pointer to arrays: the elements in each. The members above describe one element.
  std::uint64_t row_length = 0;
  /// For a pointer that stands for a variable of a CUDA program: the elements that it has, and the
  /// number that all of them start with, if there is one.
  std::uint64_t declared_count = 0;
  std::string initial_value;
};

/// What the compiler says of a kernel on one device.
struct KernelSignature {
  std::string name;
  std::vector<ArgumentSignature> arguments;
  /// From `reqd_work_group_size`, or zeros.
  std::array<std::size_t, 3> required_local{};
  std::size_t largest_group = 1;
  /// For each work-item, and for each work-group apart from its arguments.
  std::uint64_t private_bytes = 0;
  std::uint64_t local_bytes = 0;
};

}  // namespace clyoke
