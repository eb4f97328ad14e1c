#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "job/buffer_kinds.h"
#include "job/signature.h"
#include "job/spec.h"

namespace clyoke::job {

/// A buffer with its parameters filled in.
struct Buffer {
  const BufferSpec* spec = nullptr;
  Content content = Content::numbers;
  /// uchar for structs, lines and bytes.
  VectorType type;
  /// Of one element: a vector, a struct or a byte.
  std::size_t element_size = 1;
  Direction direction = Direction::out;
  /// The files that the user named for it, or for a table perhaps an inline list.
  std::vector<std::string> files;
  /// An input that was given no file has those of the first, whose header may name it.
  bool borrows_files = false;

  const std::string& name() const { return spec->name; }
  Role role() const { return spec->role; }
};

/// A job with the user's values.
struct Instance {
  std::shared_ptr<const Spec> spec;
  Scope parameters;
  std::map<std::string, std::int64_t> pinned_tuning;
  /// In the order of `spec->buffers`.
  std::vector<Buffer> buffers;

  std::optional<std::size_t> find_buffer(std::string_view name) const;
};

using NamedValues = std::vector<std::pair<std::string, std::string>>;

/// Applies `FILE...` and `NAME=VALUE...`, and checks the requirements that need nothing else.
Instance instantiate(std::shared_ptr<const Spec> spec, const std::vector<std::string>& files,
                     const NamedValues& values);

/// Checks each requirement all of whose names are in `scope`. Throws ErrorKind::arguments.
void check_requirements(const Spec& spec, const Scope& scope);

}  // namespace clyoke::job
