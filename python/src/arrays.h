#pragma once

#include <string_view>

#include "bindings.h"
#include "clyoke/array.h"

namespace clyoke::python {

/// The memory of an object with the buffer protocol, which the view keeps alive.
ArrayView view_of(nb::handle object, bool must_be_writable = false);

/// A NumPy array that shares the memory of a row-major view, and its owner.
nb::object to_numpy(const ArrayView& array);

/// A NumPy array, or for text a list of `str` or else of `bytes`. Missing text is None, and missing
/// numbers are masked.
nb::object to_python(const ResultArray& result, bool as_bytes = false);

/// UTF-8, in which any other byte is kept as in a file's name.
nb::str decoded(std::string_view text);

}  // namespace clyoke::python
