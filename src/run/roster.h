#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "run/monitor.h"
#include "run/refusals.h"
#include "run/resources.h"

namespace clyoke::run {

/// Which of the selected devices take part in a run, and why the others do not.
class Roster {
 public:
  Roster(const Resources& resources, Monitor& monitor);

  std::size_t size() const { return members_.size(); }
  /// No device is still starting.
  bool is_settled() const;

  bool has_lost_any() const { return refusals_.count() > 0; }

  /// The device is not started unless it is called up.
  void keep_in_reserve(std::size_t device);
  /// Returns the reserves, which the caller must now start.
  std::vector<std::size_t> call_up_reserves();
  void admit(std::size_t device);
  /// The device cannot run the job, or has failed. Throws if no other is left.
  void strike(std::size_t device, const Error& why);

 private:
  enum class Standing : std::uint8_t { reserve, starting, working, out };
  struct Member {
    std::string label;
    Standing standing = Standing::starting;
  };

  Monitor& monitor_;
  std::vector<Member> members_;
  Refusals refusals_;
};

}  // namespace clyoke::run
