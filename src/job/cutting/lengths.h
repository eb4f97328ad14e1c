#pragma once

#include <cstdint>
#include <optional>

#include "job/binding.h"

// How a job's expressions follow the number of records.
namespace clyoke::job {

/// Sets `count` and each X_count to what they are for that many records.
void set_length(const Plan& plan, std::uint64_t records, Scope& scope);

bool follows_length(const Plan& plan, const Expression& expression);

/// The expression's value for each record, if it is the number of records times a constant.
std::optional<std::uint64_t> per_record(const Plan& plan, const Expression& expression,
                                        const Scope& scope);

/// Whether the kernel takes a number that follows the length.
bool takes_length(const Plan& plan, const BoundKernel& kernel);

/// What shows that a job counts on seeing one chunk at a time. docs/chunks.md lists the signs.
enum class ChunkSigns : std::uint8_t {
  none,
  /// It takes `count`, which may as well stand for the whole input's length.
  weak,
  sure,
};
ChunkSigns chunk_signs(const Plan& plan, const std::vector<BoundKernel>& kernels);

/// Whether any [[run]] entry or buffer names `first`.
bool names_first(const Plan& plan, const std::vector<BoundKernel>& kernels);

/// The bytes of a value argument, or none if `scope` does not settle them before the run begins.
std::vector<std::byte> known_bytes(const Argument& argument, const Scope& scope);

/// The buffer that an access goes to, unless that is the kernel's own memory.
std::optional<BufferPart> target_of(const BoundKernel& kernel,
                                    const compiler::MemoryAccess& access);

/// The bytes in a row of an input or output, or in a record's share of scratch that is sized by
/// `count`. Nothing for any other part, such as the text of lines.
std::optional<std::uint64_t> row_bytes(const Plan& plan, BufferPart part, const Scope& scope);

}  // namespace clyoke::job
