#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/analysis.h"
#include "job/parameters.h"
#include "job/plan.h"

namespace clyoke::job {

struct BufferPart {
  std::size_t buffer = 0;
  Part part = Part::data;

  auto operator<=>(const BufferPart&) const = default;
};

struct BufferArgument {
  BufferPart target;
  /// The pointer is neither `const` nor `constant`.
  bool writable = false;
};

/// A scalar, or the fields of a vector or struct.
struct ValueArgument {
  struct Field {
    std::size_t offset;
    Scalar type;
    Expression value;
  };
  std::string name;
  std::size_t size = 0;
  std::vector<Field> fields;
  /// How messages call it.
  std::string description;

  std::vector<std::byte> bytes(const Scope& scope) const;
  bool reads(std::string_view variable) const;
};

using Argument = std::variant<BufferArgument, LocalBytes, ValueArgument>;

/// A job's entry matched with the kernel that a device compiled.
struct BoundKernel {
  const KernelSpec* spec = nullptr;
  compiler::KernelInfo signature;
  std::vector<Argument> arguments;
  bool takes_count = false;
  /// The dimensions whose range depends on the number of records in the chunk.
  std::array<bool, 3> follows_chunk{};
  /// Set in a stream that is not written for chunks.
  std::optional<KernelCut> cut;
};

enum class Stage : std::uint8_t { setup, run, finish };

/// Binds the entries of a stage by name and checks their types. An entry is left out if its `if`
/// is false whatever the chunk or step, so its kernel need not exist. One with a `repeat` is there
/// that many times.
std::vector<BoundKernel> bind(const Plan& plan, Stage stage,
                              const std::vector<compiler::KernelInfo>& kernels, const Scope& scope);

/// Throws the obstacle of a kernel that no driver could build.
void require_runnable(const compiler::KernelInfo& kernel);

/// Why a job cannot give an image or its like, to follow the argument's name.
std::string opaque_refusal(const ArgumentSignature& argument);

/// Whether it reads a graph's offsets or neighbours as `int`, which they may outgrow.
bool is_signed_index(const ArgumentSignature& argument, Part part);

/// Why `argument` cannot point to that part of `buffer`, or nothing if it can.
std::string pointer_mismatch(const ArgumentSignature& argument, const Buffer& buffer, Part part);

/// Places `given` in `argument` as C would. Throws, after `place`, unless its fields fill it
/// exactly.
std::vector<ValueArgument::Field> lay_out(const Fields& given, const ArgumentSignature& argument,
                                          const Scope& scope, const std::string& place);

}  // namespace clyoke::job
