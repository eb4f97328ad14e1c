#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/pipeline.h"

namespace clyoke::io {

enum class Packing : std::uint8_t { gzip, zstd };

/// What a path's .gz or .zst asks for.
std::optional<Packing> packing_of_extension(std::string_view path);

/// Compresses blocks in parallel, each as a member of its own. Members that follow each other make
/// an archive of all their content, so one can also go on after any `flush`.
class Packer {
 public:
  using Write = std::function<void(std::span<const std::byte>)>;

  Packer(Packing packing, std::size_t threads, Write write);
  void add(std::span<const std::byte> bytes);
  void flush();
  /// An archive of nothing needs a member too.
  void add_empty_member() { end_block(); }

 private:
  void end_block();

  Packing packing_;
  Write write_;
  std::vector<std::byte> block_;
  Pipeline<std::vector<std::byte>> members_;
};

}  // namespace clyoke::io
