#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace clyoke {

namespace io {
class OutputFile;
}

/// A small file, such as a report, that is written as results are: whole or not at all. Opening it
/// before a long run finds a bad name in time.
class Document {
 public:
  /// "-" and /dev/stdout stand for the descriptor `standard_output`.
  explicit Document(const std::string& path, int standard_output = 1);

  /// Call it once. Without that, no file appears.
  void save(std::string_view text);

 private:
  std::shared_ptr<io::OutputFile> file_;
};

}  // namespace clyoke
