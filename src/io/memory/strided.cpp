#include "io/memory/strided.h"

#include <algorithm>
#include <cstring>

#include "base/scalar.h"
#include "clyoke/error.h"

namespace clyoke::io {
namespace {

struct Stepping {
  std::byte* at;
  std::int64_t stride;
};

template <std::size_t size>
void copy_stepping(Stepping to, Stepping from, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(to.at + i * to.stride, from.at + i * from.stride, size);
  }
}

void copy_values(Stepping to, Stepping from, std::size_t size, std::uint64_t count) {
  if (to.stride == from.stride) {
    std::memcpy(to.at, from.at, count * size);
    return;
  }
  const auto copy = size == 1   ? copy_stepping<1>
                    : size == 2 ? copy_stepping<2>
                    : size == 4 ? copy_stepping<4>
                    : size == 8 ? copy_stepping<8>
                                : copy_stepping<sizeof(long double)>;
  copy(to, from, static_cast<std::int64_t>(count));
}

}  // namespace

Strided::Strided(const ArrayView& array)
    : data_(static_cast<std::byte*>(const_cast<void*>(array.data))),
      value_size_(array.is_long_double ? sizeof(long double) : size_of(array.type)) {
  const auto refuse_if = [](bool is_wrong, const char* message) {
    if (is_wrong) throw Error(ErrorKind::arguments, message);
  };
  refuse_if(!array.strides.empty() && array.strides.size() != array.shape.size(),
            "an array needs a stride for each dimension, or none");
  for (std::size_t axis = array.shape.size(); axis-- > 0;) {
    const std::uint64_t size = array.shape[axis];
    const auto stride =
        array.strides.empty() ? static_cast<std::int64_t>(bytes()) : array.strides[axis];
    refuse_if(__builtin_mul_overflow(values_, size, &values_) || values_ >> 58 != 0,
              "an array has more values than can be counted");
    if (size == 1) continue;
    if (!axes_.empty() &&
        stride == axes_.front().stride * static_cast<std::int64_t>(axes_.front().size)) {
      axes_.front().size *= size;
    } else {
      axes_.insert(axes_.begin(), {size, stride});
    }
  }
  if (values_ <= 1) axes_ = {{values_, static_cast<std::int64_t>(value_size_)}};
  refuse_if(data_ == nullptr && values_ > 0, "an array has values, but no memory");
}

std::byte* Strided::if_contiguous() const {
  const bool is_dense = axes_.front().stride == static_cast<std::int64_t>(value_size_);
  return axes_.size() == 1 && is_dense ? data_ : nullptr;
}

std::span<const std::byte> Strided::reach() const {
  if (values_ == 0) return {};
  const std::byte* lowest = data_;
  const std::byte* highest = data_;
  for (const Axis& axis : axes_) {
    (axis.stride < 0 ? lowest : highest) += axis.stride * static_cast<std::int64_t>(axis.size - 1);
  }
  return {lowest, highest + value_size_};
}

template <class Visit>
void Strided::for_each_run(std::uint64_t first, std::uint64_t count, Visit visit) const {
  if (count == 0) return;
  std::vector<std::uint64_t> index(axes_.size());
  std::int64_t offset = 0;
  for (std::size_t axis = axes_.size(); axis-- > 0; first /= axes_[axis].size) {
    index[axis] = first % axes_[axis].size;
    offset += static_cast<std::int64_t>(index[axis]) * axes_[axis].stride;
  }
  for (std::uint64_t done = 0;;) {
    const std::uint64_t length = std::min(count - done, axes_.back().size - index.back());
    visit(Stepping{data_ + offset, axes_.back().stride}, done, length);
    done += length;
    if (done == count) return;
    std::size_t axis = axes_.size() - 1;
    do {
      offset -= static_cast<std::int64_t>(index[axis]) * axes_[axis].stride;
      index[axis--] = 0;
    } while (index[axis] + 1 == axes_[axis].size);
    ++index[axis];
    offset += axes_[axis].stride;
  }
}

void Strided::gather(std::uint64_t first, std::span<std::byte> into) const {
  const auto dense = static_cast<std::int64_t>(value_size_);
  for_each_run(first, into.size() / value_size_, [&](Stepping own, auto done, auto length) {
    copy_values({&into[done * value_size_], dense}, own, value_size_, length);
  });
}

void Strided::scatter(std::uint64_t first, std::span<const std::byte> from) const {
  const auto dense = static_cast<std::int64_t>(value_size_);
  for_each_run(first, from.size() / value_size_, [&](Stepping own, auto done, auto length) {
    copy_values(own, {const_cast<std::byte*>(&from[done * value_size_]), dense}, value_size_,
                length);
  });
}

}  // namespace clyoke::io
