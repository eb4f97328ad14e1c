#include "analyze/analyze.h"

#include "exec/prepare/compile.h"
#include "exec/prepare/tuning.h"
#include "job/cutting.h"

namespace clyoke::analyze {

std::vector<BufferPattern> patterns_of(const job::Plan& plan, const device::Info& device) {
  const job::Scope scope = exec::default_scope(plan, device);
  const auto analysis = exec::analysis_for(plan, device, scope);
  if (!analysis->errors.empty()) return {};
  const std::vector<std::string> words = job::describe_patterns(
      plan, {job::bind(plan, job::Stage::run, analysis->kernels, scope), &scope});
  std::vector<BufferPattern> patterns;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (!words[index].empty()) patterns.push_back({plan.buffers[index].name(), words[index]});
  }
  return patterns;
}

}  // namespace clyoke::analyze
