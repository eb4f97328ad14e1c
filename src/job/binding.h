#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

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

/// A scalar, or the members of a vector or struct.
struct ValueArgument {
  struct Field {
    std::size_t offset;
    Scalar type;
    Expression value;
  };
  std::string name;
  std::size_t size = 0;
  std::vector<Field> members;
  /// How messages call it.
  std::string description;

  std::vector<std::byte> bytes(const Scope& scope) const;
  bool reads(std::string_view variable) const;
};

using Argument = std::variant<BufferArgument, LocalBytes, ValueArgument>;

/// A job's entry matched with the kernel that a device compiled.
struct BoundKernel {
  const KernelSpec* spec = nullptr;
  KernelSignature signature;
  std::vector<Argument> arguments;
  bool takes_count = false;
  /// The dimensions whose range depends on the number of records in the chunk.
  std::array<bool, 3> follows_chunk{};
};

enum class Stage : std::uint8_t { setup, run, finish };

/// Binds the entries of a stage by name and checks their types. An entry is left out if its `if`
/// is false whatever the chunk or step, so its kernel need not exist.
std::vector<BoundKernel> bind(const Plan& plan, Stage stage,
                              const std::vector<KernelSignature>& kernels, const Scope& scope);

/// Refuses an output or total that nothing writes, and a loop that changes no saved state.
/// `written` holds the buffers that a [[run]] or [[finish]] kernel takes without `const`.
void check_results_are_written(const Spec& spec, const std::set<std::size_t>& written);

}  // namespace clyoke::job
