#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "device/info.h"
#include "io/file/cache_file.h"
#include "job/plan.h"

namespace clyoke::exec {

/// Departures from a job's defaults on one device.
struct Tuning {
  std::map<std::string, std::int64_t> values;
  /// The work-group size of kernels that fix none: a power of two, or 0 for clyoke's own choice.
  std::uint64_t group = 0;
};

/// The job's scope with the device's facts and tuning values. Pinned values outrank `tuning`.
/// Throws if the job's `require` rules them out.
job::Scope tuned_scope(const job::Plan& plan, const device::Info& device, const Tuning& tuning);

/// The same with the job's defaults, even if pinned values make `require` rule them out.
job::Scope default_scope(const job::Plan& plan, const device::Info& device);

/// The winner of `tune` for one job on one kind of device. It is filed under the program as the
/// defaults would build it, so that another precision or a shape with other defaults has its own.
class TuningCache {
 public:
  TuningCache(const job::Plan& plan, const device::Info& device);

  /// Empty if nothing is kept. Like devices share one.
  const std::filesystem::path& file() const { return file_.path(); }
  /// Nothing if the file is missing or damaged, or holds a value that the job no longer lists.
  std::optional<Tuning> load() const;
  /// Throws if the file cannot be written.
  void save(const Tuning& winner) const;

 private:
  const job::Spec& spec_;
  io::CacheFile file_;
};

}  // namespace clyoke::exec
