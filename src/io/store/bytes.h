#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/store/byte_store.h"

namespace clyoke::io {

/// The files one after the other, never parsed or unpacked. "-" is standard input.
std::unique_ptr<ByteStore> open_bytes(const std::vector<std::string>& paths,
                                      const ReadContext& context);

/// Throws ErrorKind::input, naming `name`, if `bytes` exceeds `most_bytes`.
void check_limit(const std::string& name, std::uint64_t bytes, std::uint64_t most_bytes);

/// All that is or will be in `store`. Throws ErrorKind::input, naming `name`, as soon as it is
/// known to exceed `most_bytes`.
std::vector<std::byte> read_all(ByteStore& store, const std::string& name, std::uint64_t most_bytes,
                                const ReadContext& context);

}  // namespace clyoke::io
