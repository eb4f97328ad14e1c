#pragma once

#include <string>
#include <vector>

#include "device/info.h"

namespace clyoke::device {

/// Marks every GPU and accelerator, and the devices of one driver for the CPU.
void mark_defaults(std::vector<Info>& devices);

/// The devices that `--platform` and `--device` name; either may be empty. Throws
/// ErrorKind::arguments, listing what exists, if some part of them matches nothing.
std::vector<Info> select(const std::vector<Info>& all, const std::string& platform,
                         const std::string& devices);

}  // namespace clyoke::device
