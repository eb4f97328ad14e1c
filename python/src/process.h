#pragma once

#include <memory>

#include "clyoke/engine.h"

namespace clyoke::python {

/// Throws in the child of a fork if the parent had opened the drivers, whose threads the child
/// lacks.
void refuse_after_fork();
bool is_after_fork();

/// An Engine that Python can end at exit, whoever still refers to it.
class SharedEngine {
 public:
  explicit SharedEngine(const EngineOptions& options);
  SharedEngine(const SharedEngine&) = delete;
  SharedEngine& operator=(const SharedEngine&) = delete;
  ~SharedEngine() { close(); }

  /// Throws after `close`, or after a fork.
  const std::shared_ptr<Engine>& get() const;
  void close();

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace clyoke::python
