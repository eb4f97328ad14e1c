#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/analysis.h"
#include "compiler/fusion.h"
#include "compiler/rewrite.h"
#include "exec/device_selector.h"
#include "exec/resources.h"
#include "job/program_text.h"

// The compiler, as the executors use it. Every function blocks, and any thread may call it.
namespace clyoke::exec {

/// A job's program, built on one device as it is written.
struct Compiled {
  std::shared_ptr<const device::Program> program;
  std::shared_ptr<const compiler::Analysis> analysis;
  /// Each kernel of `program`: what the compiler found, with the driver's limits.
  std::vector<compiler::KernelInfo> signatures;
};

/// One kernel, rewritten and built on one device.
struct Rewritten {
  std::shared_ptr<const compiler::RewrittenKernel> kernel;
  /// It has just that kernel, under `kernel->name`.
  std::shared_ptr<const device::Program> program;
};

job::Target target_of(const device::Info& info);

/// The job's program as that device would get it. `scope` is from `tuned_scope`. The device need
/// not be open, so the kernels lack the driver's limits. Only the kernels that the job names have
/// footprints. If the analysis has errors, a build tells whether the driver agrees.
std::shared_ptr<const compiler::Analysis> analysis_for(const job::Plan& plan,
                                                       const device::Info& device,
                                                       const job::Scope& scope,
                                                       const Interrupt& interrupt = {});

Compiled build_as_written(device::Device& device,
                          const std::shared_ptr<const compiler::Analysis>& analysis);

/// The kernel must have a footprint.
std::shared_ptr<const compiler::RewrittenKernel> rewritten_text(const device::Device& device,
                                                                const compiler::Analysis& analysis,
                                                                const compiler::Rewrite& rewrite);
/// Throws ErrorKind::job if the driver rejects the result.
Rewritten build_rewritten(device::Device& device, const compiler::Analysis& analysis,
                          const compiler::Rewrite& rewrite);

/// The same. There is no program if the answer has no text.
Rewritten build_fused(device::Device& device, const compiler::Analysis& analysis,
                      const compiler::Fusion& fusion);

/// The job under a run's options. For a bare kernel that is the job that it implies on one device:
/// the one that the `selector` begins on, if there is one.
std::shared_ptr<const job::Spec> completed(const std::shared_ptr<const job::Spec>& spec,
                                           const RunOptions& options, Resources& resources,
                                           const Interrupt& interrupt,
                                           const DeviceSelector* selector = nullptr);

/// Stands in for a device where there is none. It cannot be opened, and defines no macros.
device::Info imagined_cpu();
std::shared_ptr<const job::Spec> completed_without_device(
    const std::shared_ptr<const job::Spec>& spec, const RunOptions& options);

}  // namespace clyoke::exec
