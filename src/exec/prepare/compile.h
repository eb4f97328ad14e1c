#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/signature.h"
#include "exec/device_selector.h"
#include "exec/resources.h"
#include "job/program_text.h"

namespace clyoke::exec {

struct Compiled {
  std::shared_ptr<const device::Program> program;
  std::vector<KernelSignature> signatures;
};

job::Target target_of(const device::Info& info);

/// Builds `text` and reads its kernels' signatures, asking the compiler what typedefs stand for.
Compiled compile(device::Device& device, const std::string& text);

/// The job that a bare kernel implies, which is compiled for that once: first on the device that
/// the `selector` begins on, if there is one. Any other job is itself.
std::shared_ptr<const job::Spec> completed(const std::shared_ptr<const job::Spec>& outline,
                                           const std::string& kernel, Resources& resources,
                                           const Interrupt& interrupt,
                                           const DeviceSelector* selector = nullptr);

}  // namespace clyoke::exec
