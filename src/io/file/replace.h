#pragma once

#include <filesystem>

// What it takes for new bytes to replace a file's, while all else about the file stays.
// Each function returns whether it succeeded, and else sets errno.
namespace clyoke::io {

/// Gives the open file `to` the owner, group, mode, ACL and other extended attributes of `from`.
bool copy_attributes(const std::filesystem::path& from, int to);

/// Allocates in `to` the room for all of `from`. If there is none, `to` stays as it was.
bool reserve_room(int from, int to);
/// Overwrites `to`, which is at its start, with all of `from`.
bool copy_content(int from, int to);

}  // namespace clyoke::io
