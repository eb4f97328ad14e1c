#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace clyoke::cli {

/// A file with no name, which children inherit and can open by its path.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  std::string path() const;
  std::string text() const;

 private:
  int descriptor_;
};

struct ChildCommand {
  /// The program's path, and its arguments.
  std::vector<std::string> words;
  /// NAME=VALUE, besides those of this process.
  std::vector<std::string> variables;
  /// Where it begins to read standard input: see `standard_input_offset`.
  std::optional<off_t> input_offset;
  /// What it gets if it is dropped, or this process ends, before its own end.
  int stop_signal = SIGTERM;
};

/// Another program, whose standard output is thrown away and whose standard error is kept. Only the
/// main thread may start one, since the child is stopped when that thread ends.
class ChildProcess {
 public:
  explicit ChildProcess(ChildCommand command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  bool has_ended();
  void wait();

  /// Once it has ended: as a shell gives it, so 128 + N for signal N.
  int status() const;
  std::string messages() const { return messages_.text(); }

 private:
  MemoryFile messages_;
  int stop_signal_;
  pid_t id_ = 0;
  int wait_status_ = 0;
  bool has_ended_ = false;
};

/// Where standard input stands, if it is a file that children can each read again from there.
std::optional<off_t> standard_input_offset();

}  // namespace clyoke::cli
