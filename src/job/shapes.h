#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/array.h"
#include "job/plan.h"

namespace clyoke::job {

/// `a * b`. Throws ErrorKind::job, naming the buffer, if no machine could hold that many bytes.
std::uint64_t checked_product(std::uint64_t a, std::uint64_t b, const Buffer& buffer);

/// The buffer's stated `shape`, in elements.
Shape shape_of(const Buffer& buffer, const Scope& scope);
std::uint64_t bytes_of(const Buffer& buffer, const Shape& shape);

/// The element that `index`, flat or with a number for each dimension, names, if it names one.
std::optional<std::uint64_t> flat_index(const std::vector<std::uint64_t>& index,
                                        const Shape& shape);
/// What to say when it does not.
std::string outside_message(const Buffer& buffer, const std::vector<std::uint64_t>& index,
                            const Shape& shape);

/// Sets X_count, X_width, X_nx, X_ny and X_nz.
void name_shape(const Buffer& buffer, const Shape& shape, Scope& scope);
/// Does so for each buffer with a stated shape that `scope` has come to determine.
void name_known_shapes(const Plan& plan, Scope& scope);

/// A size that the executor has set, such as X_width.
std::uint64_t named_size(const Scope& scope, const std::string& name);

/// The records beside a chunk's own that its kernels read.
struct Halo {
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

Halo halo_of(const Buffer& input, const Scope& scope);

/// The scalars in one element. A struct counts as its bytes.
std::size_t scalars_per_element(const Buffer& buffer);

/// The elements in a row, if the buffer's `width` or `columns` gives them.
std::optional<std::uint64_t> stated_width(const Buffer& buffer, const Scope& scope);

/// The elements in each record of a file whose rows have `row_shape`. Throws ErrorKind::input if
/// the job states a width or a vector type that they do not match.
std::uint64_t width_for_file(const Buffer& buffer, const Shape& row_shape, const Scope& scope);

/// Files hold vectors of three end to end, and devices give each the room of four. These move
/// `count` elements from one form to the other in place, and leave other types as they are.
void pad_triples(const Buffer& buffer, std::byte* elements, std::uint64_t count);
void pack_triples(const Buffer& buffer, std::byte* elements, std::uint64_t count);

}  // namespace clyoke::job
