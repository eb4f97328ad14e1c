#include "arrays.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <string>
#include <vector>

#include "clyoke/error.h"
#include "gil.h"

namespace clyoke::python {
namespace {

/// Reads the type from a format of the `struct` module.
void set_type(ArrayView& view, std::string_view format, std::size_t size) {
  const std::string_view whole = format;
  constexpr bool is_little = std::endian::native == std::endian::little;
  view.is_swapped = format.find_first_of(is_little ? ">!" : "<") == 0;
  if (format.find_first_of("@=<>!^") == 0) format.remove_prefix(1);
  const auto is_among = [&](std::string_view codes) {
    return format.size() == 1 && codes.find(format.front()) != std::string_view::npos;
  };
  if (is_among("bhilqnBHILQNc")) {
    view.type = static_cast<Scalar>(2 * std::countr_zero(size) + (is_among("bhilqn") ? 0 : 1));
  } else if (is_among("efdg")) {
    view.type = size == 2 ? Scalar::f16 : size == 4 ? Scalar::f32 : Scalar::f64;
    view.is_long_double = size > sizeof(double);
  } else if (is_among("?")) {
    view.type = Scalar::boolean;
  } else {
    throw Error(ErrorKind::input, "no kernel takes values of the format " + std::string(whole));
  }
}

nb::dlpack::dtype dtype_of(Scalar type) {
  using nb::dlpack::dtype_code;
  const auto made = [](dtype_code code, int bits) {
    return nb::dlpack::dtype{static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(bits), 1};
  };
  const int number = static_cast<int>(type);
  if (type == Scalar::boolean) return made(dtype_code::Bool, 8);
  if (type >= Scalar::f16) return made(dtype_code::Float, 16 << (number - int(Scalar::f16)));
  return made(number % 2 == 0 ? dtype_code::Int : dtype_code::UInt, 8 << (number / 2));
}

nb::list to_list(const ResultArray& result, bool as_bytes) {
  const auto* const offsets = static_cast<const std::uint64_t*>(result.offsets->data);
  const auto* const valid = static_cast<const bool*>(result.valid ? result.valid->data : nullptr);
  nb::list rows;
  for (std::uint64_t row = 0; row + 1 < result.offsets->shape.front(); ++row) {
    const std::string_view text(static_cast<const char*>(result.values.data) + offsets[row],
                                offsets[row + 1] - offsets[row]);
    if (valid != nullptr && !valid[row]) {
      rows.append(nb::none());
    } else if (as_bytes) {
      rows.append(nb::bytes(text.data(), text.size()));
    } else {
      rows.append(decoded(text));
    }
  }
  return rows;
}

}  // namespace

ArrayView view_of(nb::handle object, bool must_be_writable) {
  auto buffer = std::make_unique<Py_buffer>();
  const int wanted = must_be_writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO;
  if (PyObject_GetBuffer(object.ptr(), buffer.get(), wanted) != 0) throw nb::python_error();
  const Py_buffer& held = *buffer;
  // While the buffer is out, an object such as a bytearray cannot be resized.
  nb::capsule owner(buffer.release(), [](void* pointer) noexcept {
    const std::unique_ptr<Py_buffer> returned(static_cast<Py_buffer*>(pointer));
    PyBuffer_Release(returned.get());
  });
  ArrayView view{.data = held.buf, .shape = {held.shape, held.shape + held.ndim}};
  if (held.strides != nullptr) view.strides.assign(held.strides, held.strides + held.ndim);
  set_type(view, held.format != nullptr ? held.format : "B", held.itemsize);
  view.owner = hold(std::move(owner));
  return view;
}

nb::object to_numpy(const ArrayView& array) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule owner(new Owner(array.owner),
                          [](void* pointer) noexcept { delete static_cast<Owner*>(pointer); });
  const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
  nb::object made = nb::ndarray<nb::numpy>(const_cast<void*>(array.data), shape.size(),
                                           shape.data(), owner, nullptr, dtype_of(array.type))
                        .cast(nb::rv_policy::reference);
  // NumPy would take these for `long long`, a type that is equal to int64 and yet another.
  if (array.type == Scalar::i64) return made.attr("view")("i8");
  if (array.type == Scalar::u64) return made.attr("view")("u8");
  return made;
}

nb::object to_python(const ResultArray& result, bool as_bytes) {
  if (result.offsets) return to_list(result, as_bytes);
  if (!result.valid) return to_numpy(result.values);
  return nb::module_::import_("clyoke._outputs")
      .attr("masked")(to_numpy(result.values), to_numpy(*result.valid));
}

nb::str decoded(std::string_view text) {
  PyObject* const made =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (made == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(made);
}

}  // namespace clyoke::python
