#pragma once

#include <memory>
#include <vector>

#include "exec/prepare/compile.h"
#include "exec/prepare/kernel_variants.h"

namespace clyoke::exec {

/// A job's source for one device. The driver builds only what a launch asks for, so a job whose
/// kernels are all rewritten never waits for the original. Copies are cheap.
class JobProgram {
 public:
  JobProgram(std::shared_ptr<device::Device> device,
             std::shared_ptr<const compiler::Analysis> analysis);

  /// Their limits are the widest that a build might have.
  const std::vector<compiler::KernelInfo>& signatures() const { return *signatures_; }
  /// Blocks. Any thread may call it.
  KernelVariant build(job::BoundKernel kernel, std::optional<compiler::GroupSize> wide_group,
                      compiler::Rewrite rewrite) const;
  /// The same. There is no program if the compiler has found an obstacle.
  Rewritten fuse(const compiler::Fusion& fusion) const {
    return build_fused(*device_, *analysis_, fusion);
  }

 private:
  bool is_opencl() const { return analysis_->dialect.language == compiler::Language::opencl; }
  KernelVariant build_for_tasks(job::BoundKernel kernel, const compiler::Rewrite& rewrite) const;
  KernelVariant build_for_driver(job::BoundKernel kernel, const compiler::Rewrite& rewrite) const;
  KernelVariant build_repeatable(job::BoundKernel kernel, compiler::Rewrite rewrite) const;
  Rewritten rewritten(const compiler::Rewrite& rewrite) const;

  std::shared_ptr<device::Device> device_;
  std::shared_ptr<const compiler::Analysis> analysis_;
  std::shared_ptr<const std::vector<compiler::KernelInfo>> signatures_;
};

}  // namespace clyoke::exec
