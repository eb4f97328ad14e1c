#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/resources.h"
#include "exec/stream/source.h"

namespace clyoke::exec {

/// The device memory that an input takes as one chunk, going by what has been read of it so far.
/// It needs no open device, so it leaves out scratch and totals.
class WholeInput {
 public:
  WholeInput(const job::Plan& plan, Source& source);

  /// The devices of this process that it fits, the likely fastest first.
  std::vector<std::size_t> fitting_devices(const Resources& resources) const;
  /// Throws ErrorKind::input, with the numbers and the advice, if there is none.
  void check_fits(const Resources& resources) const;
  /// Why it does not fit that device.
  std::optional<std::string> excess(const device::Info& device) const;

 private:
  void add(const std::string& name, std::uint64_t bytes);

  const job::Plan& plan_;
  bool is_complete_ = false;
  std::uint64_t text_bytes_ = 0;
  std::uint64_t total_ = 0;
  std::uint64_t largest_ = 0;
  std::string largest_name_;
};

/// The error for an input that runs whole for that `Cut::reason`.
Error does_not_fit(const std::string& reason, const std::string& excess);

}  // namespace clyoke::exec
