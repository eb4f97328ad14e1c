#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/record_batch.h"

namespace clyoke::io {

/// The longest number, with the separator that follows it.
inline constexpr std::size_t widest_number = 26;

/// Writes `count` numbers, each followed by the separator.
using PutNumbers = char* (*)(char* out, const std::byte* values, std::size_t count, char separator);
PutNumbers number_writer(Scalar type);

/// A column of any type as text, with the same rows missing. Dates and times follow ISO 8601, a
/// duration counts seconds, binary data is hexadecimal, and lists and structs are JSON.
Column column_as_text(const Column& column, const Field& field);

/// Each row as a JSON object on a line. A number that JSON cannot spell is null.
std::string json_lines(const RecordBatch& batch, const std::vector<Field>& fields);

}  // namespace clyoke::io
