#pragma once

#include "clyoke/engine.h"

namespace clyoke::mpi {

/// What lies behind the public types.
struct Access {
  static const std::shared_ptr<exec::Resources>& resources(Engine& engine) {
    return engine.resources_;
  }
  static const std::shared_ptr<const job::Spec>& spec(const Job& job) { return job.spec_; }
};

}  // namespace clyoke::mpi
