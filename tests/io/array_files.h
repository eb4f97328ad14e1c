#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/array/arrays.h"
#include "io/reading.h"

namespace clyoke::test::arrays {

using io::ArrayRequest;
using test::read_context;
using Doubles = std::vector<double>;

template <class Value>
std::string bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

template <class Value>
std::vector<Value> values_of(const Array& array) {
  const auto* const values = reinterpret_cast<const Value*>(array.bytes.data());
  const std::size_t count = array.bytes.size() / sizeof(Value);
  return {values, values + count};
}

inline Array load_file(const std::string& name, std::string_view bytes,
                       const ArrayRequest& request = {Scalar::f64}) {
  const test::TempFolder folder;
  return read_array(folder.write(name, bytes), request, 1 << 30, read_context());
}

inline Doubles doubles_in(const std::string& name, std::string_view bytes,
                          const std::vector<std::string>& columns = {}) {
  return values_of<double>(load_file(name, bytes, {Scalar::f64, {}, columns}));
}

}  // namespace clyoke::test::arrays
