#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/hash.h"
#include "compiler/wire.h"

namespace clyoke::compiler {

/// Changes whenever the helper program does. Throws, saying where it looked, if there is none.
Hash helper_identity();

/// The helper program, at work on one request. It does not outlive this.
class HelperProcess {
 public:
  explicit HelperProcess(const Interrupt& interrupt);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  /// Nothing if it has crashed. Throws ErrorKind::job for a `Failure` and for a limit.
  std::optional<Reply> next_reply();
  void send(const std::string& message) { channel_.send(message); }

 private:
  pid_t id_ = 0;
  Channel channel_;
};

}  // namespace clyoke::compiler
