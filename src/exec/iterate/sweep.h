#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clyoke/run_options.h"

namespace clyoke::exec {

/// The members that `--sweep` makes: every combination of its values, the last name varying
/// fastest. With no sweep there is one member.
class Sweep {
 public:
  /// Throws ErrorKind::arguments.
  explicit Sweep(const RunOptions& options);

  bool is_single_run() const { return axes_.empty(); }
  /// Its members have folders, and do not hand their results over as arrays.
  bool has_folders() const { return !is_single_run() && !options_.outputs[0].array; }
  std::size_t size() const { return size_; }

  /// The options of the same run made singly, into the member's folder.
  RunOptions options_of(std::size_t member) const;
  /// Its number, which is also its folder's name.
  std::string name_of(std::size_t member) const;
  std::string folder_of(std::size_t member) const;

  /// The path and the text of the list of members.
  std::string list_path() const;
  std::string list() const;

 private:
  struct Axis {
    std::string name;
    std::vector<std::string> values;
  };

  std::vector<std::pair<std::string, std::string>> values_of(std::size_t member) const;

  RunOptions options_;
  std::vector<Axis> axes_;
  std::size_t size_ = 1;
};

/// `output` with `folder` and a slash before the name of each array that it gets.
Output with_names_under(const std::string& folder, Output output);

}  // namespace clyoke::exec
