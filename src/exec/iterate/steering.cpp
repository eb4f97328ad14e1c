#include "exec/iterate/steering.h"

#include <fmt/format.h>

#include <algorithm>

#include "exec/iterate/fixed_names.h"
#include "exec/prepare/load.h"
#include "job/messages.h"
#include "job/parameters.h"

namespace clyoke::exec {
namespace {

[[noreturn]] void refuse_change(const std::string& name, const std::string& reason) {
  job::fail_as(ErrorKind::arguments,
               "'{}' cannot change between steps, because it {}; start another simulation", name,
               reason);
}

void refuse_if_among(const std::map<std::string, std::string>& reasons, const std::string& name) {
  if (const auto found = reasons.find(name); found != reasons.end())
    refuse_change(name, found->second);
}

bool differs(const std::string& name, const job::Scope& before, const job::Scope& after) {
  const job::Value* const was = before.find(name);
  const job::Value* const is = after.find(name);
  // As text, a NaN equals itself.
  return was != nullptr && is != nullptr && job::to_text(*was) != job::to_text(*is);
}

/// The job's plan with other values, and with the files that it has read.
std::shared_ptr<job::Plan> replanned(const job::Plan& old, const NamedValues& values) {
  RunOptions options = old.options;
  for (const auto& value : values) {
    std::erase_if(options.values, [&](const auto& given) { return given.first == value.first; });
    options.values.push_back(value);
  }
  auto plan = std::make_shared<job::Plan>(job::make_plan(old.spec, std::move(options)));
  plan->loaded = old.loaded;
  for (const std::string& name : old.scope.names()) {
    if (old.spec->find_parameter(name) == nullptr) plan->scope.set(name, *old.scope.find(name));
  }
  return plan;
}

std::shared_ptr<const job::Plan> with_parameters(const DeviceJob& job, const FixedNames& names,
                                                 const NamedValues& values) {
  const std::shared_ptr<job::Plan> plan = replanned(job.plan(), values);
  const job::Scope scope = job.scope_under(*plan);
  for (const auto& [name, text] : values) {
    if (!differs(name, job.scope(), scope)) continue;
    refuse_if_among(names.fixed, name);
    refuse_if_among(names.spent, name);
  }
  for (const auto& [name, reason] : names.fixed) {
    if (!differs(name, job.scope(), scope)) continue;
    job::fail_as(
        ErrorKind::arguments,
        "that would change the default of '{}', which cannot change between steps, because "
        "it {}; start another simulation",
        name, reason);
  }
  return plan;
}

Bytes read_contents(const DeviceJob& job, std::size_t index, const std::string& file,
                    const io::ReadContext& context) {
  job::Plan plan = job.plan();
  plan.scope = job::Scope(&job.scope());
  for (job::Buffer& buffer : plan.buffers) buffer.files.clear();
  job::name_file(plan.buffers[index], file);
  const std::uint64_t most_bytes = job.device().info().largest_allocation;
  const job::LoadedBuffer read = load_buffers(plan, most_bytes, context)->loaded.at(index);
  const Shape shape = job.shape(index);
  if (read.shape != shape && (read.shape.size() > 1 || values_in(read.shape) != values_in(shape))) {
    job::fail_as(ErrorKind::input, "{} has shape ({}), but '{}' takes ({})", file,
                 fmt::join(read.shape, ", "), plan.buffers[index].name(), fmt::join(shape, ", "));
  }
  return read.parts.at(job::Part::data).bytes;
}

}  // namespace

bool is_steerable(const DeviceJob& job, std::size_t buffer) {
  const job::Buffer& it = job.plan().buffers[buffer];
  return job::accepts_file(it) && job.persistent().contains({buffer}) &&
         it.content != job::Content::lines && it.content != job::Content::graph;
}

Steering::Steering(const DeviceJob& job, const NamedValues& values,
                   const io::ReadContext& context) {
  const FixedNames names(job);
  NamedValues parameters;
  for (const auto& [name, text] : values) {
    const std::optional<std::size_t> buffer = job.plan().find_buffer(name);
    if (!buffer) {
      parameters.emplace_back(name, text);
      continue;
    }
    if (!is_steerable(job, *buffer))
      refuse_change(name, "is not a state, or a table of numbers that a step reads");
    if (job.plan().buffers[*buffer].role() == job::Role::table) refuse_if_among(names.spent, name);
    refuse_if_among(names.fixed, name);
    contents[*buffer] = read_contents(job, *buffer, text, context);
  }
  if (!parameters.empty()) plan = with_parameters(job, names, parameters);
}

}  // namespace clyoke::exec
