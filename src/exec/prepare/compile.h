#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exec/device_selector.h"
#include "exec/resources.h"
#include "job/program_text.h"
#include "job/signature.h"

namespace clyoke::exec {

struct Compiled {
  std::shared_ptr<const device::Program> program;
  std::vector<job::KernelSignature> signatures;
};

job::Target target_of(const device::Info& info);

/// Builds `text` and reads its kernels' signatures, asking the compiler what typedefs stand for.
Compiled compile(device::Device& device, const std::string& text);

/// The job that a bare kernel implies, by the first device to compile it. The device that the
/// run begins on, if one has been selected, is asked first.
job::Spec complete_bare_kernel(const std::shared_ptr<const job::Spec>& outline,
                               const std::string& kernel, Resources& resources,
                               const Interrupt& interrupt, const DeviceSelector* selector);

}  // namespace clyoke::exec
