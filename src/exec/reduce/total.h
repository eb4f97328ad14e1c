#pragma once

#include <memory>
#include <vector>

#include "exec/reduce/reducer.h"
#include "exec/stream/origins.h"

namespace clyoke::exec {

/// The value that each chunk's copy of a total starts from, as bytes. A `fill` must be one
/// that makes no difference however often it is combined.
std::vector<std::byte> identity_of(const job::Buffer& total);

/// Sums widen to 64 bits. Other totals keep their type, which holds them exactly.
Scalar combined_type(const job::Buffer& total);

/// Widens a chunk's copy of a 32-bit sum by the times that each value has wrapped, if any were
/// counted. Throws ErrorKind::result if a 64-bit sum has wrapped.
void add_carries(Column& sums, const job::Buffer& total, const Bytes& carries);

/// A reducer for each total among the `results`. `origins` is needed if a winner's line, file or
/// text is read, and must enter each chunk before it is combined.
std::vector<std::unique_ptr<Reducer>> make_reducers(const job::Plan& plan,
                                                    const std::vector<Result>& results,
                                                    const Origins* origins = nullptr);

}  // namespace clyoke::exec
