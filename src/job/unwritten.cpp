#include "job/binding.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

bool is_optional(const KernelSpec& entry) {
  return entry.condition || has_placeholder(entry.kernel);
}

bool is_swapped(const Spec& spec, const std::string& name) {
  return spec.loop && std::ranges::any_of(spec.loop->swap, [&](const auto& pair) {
           return pair.first == name || pair.second == name;
         });
}

}  // namespace

void check_results_are_written(const Spec& spec, const std::set<std::size_t>& written) {
  // Such a job may mean to leave a result alone under some parameters.
  if (std::ranges::any_of(spec.run, is_optional) || std::ranges::any_of(spec.finish, is_optional))
    return;
  const BufferSpec* unchanged = nullptr;
  bool changes_saved = false;
  for (std::size_t index = 0; index < spec.buffers.size(); ++index) {
    const BufferSpec& buffer = spec.buffers[index];
    const bool changes = written.contains(index) || is_swapped(spec, buffer.name);
    if (!changes && !buffer.fill && (buffer.role == Role::output || buffer.role == Role::total)) {
      fail_at(buffer.origin,
              "no kernel writes the {} '{}': none takes it as a pointer without const",
              role_name(buffer.role), buffer.name);
    }
    if (buffer.save && changes) changes_saved = true;
    if (buffer.save && !changes) unchanged = &buffer;
  }
  if (spec.loop && unchanged != nullptr && !changes_saved) {
    fail_at(
        unchanged->origin,
        "the loop never changes '{0}'; if a kernel writes its new values to another buffer, add "
        R"(swap = [["{0}", "OTHER"]] to [loop])",
        unchanged->name);
  }
}

}  // namespace clyoke::job
