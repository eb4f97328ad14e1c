#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace clyoke {

/// Where results go, as `-o` says it.
struct Output {
  /// One result's name, or empty for all of them.
  std::string name;
  /// A file, a folder (with a final slash), or "-" for standard output.
  std::string path;
};

/// What to run a job on. Each member matches the option of `clyoke run` with the same name.
struct RunOptions {
  std::vector<std::string> files;
  /// NAME=VALUE: parameters, tuning values, and the files of other buffers.
  std::vector<std::pair<std::string, std::string>> values;
  /// With none, results go to standard output.
  std::vector<Output> outputs;

  std::string input_format;
  std::string output_format;
  std::string where;
  std::vector<std::string> columns;
  bool header = false;

  std::string kernel;
  std::optional<std::size_t> local;
  std::optional<std::uint64_t> chunk;

  /// For resident jobs. A sweep's text is "a,b,c" or "from:to:count".
  std::vector<std::pair<std::string, std::string>> sweep;
  std::vector<std::string> probes;
  std::optional<std::uint64_t> snapshot_every;

  /// Lets a CPU device read files through mappings, which is faster. If a file then shrinks during
  /// the run, the process gets SIGBUS.
  bool map_files = false;
  /// The descriptor that stands for standard output.
  int standard_output = 1;
};

}  // namespace clyoke
