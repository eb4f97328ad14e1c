#include "exec/prepare/job_program.h"

#include <fmt/core.h>

#include <utility>

#include "job/messages.h"

namespace clyoke::exec {
namespace {

constexpr std::size_t widest_possible_group = 65'536;

void take_limits(KernelSignature& kernel, const device::Program& program, const std::string& name) {
  const KernelSignature* built = job::find_named(program.kernels(), name);
  if (built == nullptr)
    throw Error(ErrorKind::job, fmt::format("the driver finds no kernel '{}'", kernel.name));
  kernel.largest_group = built->largest_group;
  kernel.private_bytes = built->private_bytes;
  kernel.local_bytes = built->local_bytes;
}

}  // namespace

JobProgram::JobProgram(std::shared_ptr<device::Device> device,
                       std::shared_ptr<const compiler::Analysis> analysis)
    : device_(std::move(device)), analysis_(std::move(analysis)) {
  // What Clang rejects, only the driver can describe.
  std::vector<compiler::KernelInfo> kernels =
      analysis_->errors.empty() ? analysis_->kernels
                                : build_as_written(*device_, analysis_).signatures;
  for (compiler::KernelInfo& kernel : kernels) kernel.largest_group = widest_possible_group;
  signatures_ = std::make_shared<const std::vector<compiler::KernelInfo>>(std::move(kernels));
}

Rewritten JobProgram::rewritten(const compiler::Rewrite& rewrite) const {
  try {
    return build_rewritten(*device_, *analysis_, rewrite);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::job) throw;
    if (!is_opencl()) {
      throw Error(ErrorKind::job,
                  fmt::format("kernel '{}' cannot run: {}", rewrite.kernel, error.what()));
    }
    // If the driver rejects the original too, its message is about the user's own text.
    build_as_written(*device_, analysis_);
    const bool is_just_for_checks = !rewrite.shifted_dimension && rewrite.carries.empty();
    throw Error(
        ErrorKind::job,
        fmt::format("kernel '{}' compiles as it is written, but not as clyoke rewrote it{}: {}",
                    rewrite.kernel, is_just_for_checks ? " (try --unchecked)" : "", error.what()));
  }
}

KernelVariant JobProgram::build(job::BoundKernel kernel,
                                std::optional<compiler::GroupSize> wide_group,
                                compiler::Rewrite rewrite) const {
  rewrite.required_group = wide_group;
  rewrite.kernel = kernel.signature.name;
  rewrite.compute_capability = device_->info().compute_capability;
  if (rewrite.is_repeatable) return build_repeatable(std::move(kernel), std::move(rewrite));
  if (!rewrite.tasks) return build_for_driver(std::move(kernel), rewrite);
  std::string obstacle = "the driver rejects the widened text";
  try {
    const auto text = rewritten_text(*device_, *analysis_, rewrite);
    if (!text->text.empty()) return build_for_tasks(kernel, rewrite);
    obstacle = text->forms->obstacle;
  } catch (const Error& error) {
    // Tasks need Clang's extensions, which no standard promises.
    if (error.kind() != ErrorKind::job || widening() == Wish::always) throw;
  }
  const auto tasks = std::exchange(rewrite.tasks, std::nullopt);
  KernelVariant variant = build_for_driver(std::move(kernel), rewrite);
  variant.rewrite.tasks = tasks;
  variant.obstacle = std::move(obstacle);
  return variant;
}

KernelVariant JobProgram::build_repeatable(job::BoundKernel kernel,
                                           compiler::Rewrite rewrite) const {
  try {
    return build_for_driver(kernel, rewrite);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::job) throw;
  }
  rewrite.is_repeatable = false;
  KernelVariant variant = build_for_driver(std::move(kernel), rewrite);
  variant.rewrite.is_repeatable = true;
  variant.obstacle = "the driver rejects the rewritten text";
  return variant;
}

KernelVariant JobProgram::build_for_tasks(job::BoundKernel kernel,
                                          const compiler::Rewrite& rewrite) const {
  const auto [text, program] = build_rewritten(*device_, *analysis_, rewrite);
  take_limits(kernel.signature, *program, text->name);
  auto launcher =
      std::make_shared<TaskLauncher>(device_, *text, rewrite.tasks->group, kernel.arguments.size());
  return {rewrite,
          program->make_kernel(text->name, rewrite.kernel),
          std::move(kernel),
          text->hidden,
          std::move(launcher),
          text->forms->obstacle};
}

KernelVariant JobProgram::build_for_driver(job::BoundKernel kernel,
                                           const compiler::Rewrite& rewrite) const {
  if (is_opencl() && changes_nothing(rewrite) &&
      !analysis_->dialect.loaded_arguments.contains(rewrite.kernel)) {
    const auto program = build_as_written(*device_, analysis_).program;
    take_limits(kernel.signature, *program, rewrite.kernel);
    return {rewrite, program->make_kernel(rewrite.kernel), std::move(kernel)};
  }
  const auto [text, program] = rewritten(rewrite);
  take_limits(kernel.signature, *program, text->name);
  return {rewrite, program->make_kernel(text->name, rewrite.kernel), std::move(kernel),
          text->hidden};
}

}  // namespace clyoke::exec
