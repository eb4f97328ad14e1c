#include "exec/iterate/members.h"

#include <fmt/core.h>

#include "clyoke/error.h"
#include "exec/prepare/load.h"
#include "job/shapes.h"

namespace clyoke::exec {

Members::Members(std::shared_ptr<const job::Spec> spec, const RunOptions& options,
                 std::uint64_t most_bytes, io::ReadContext context, std::size_t slabs)
    : spec_(std::move(spec)),
      sweep_(options),
      most_bytes_(most_bytes),
      slabs_(slabs),
      context_(std::move(context)) {
  for (std::size_t member = 0; member < sweep_.size(); ++member) {
    context_.interrupt->throw_if_raised();
    try {
      const job::Plan plan = plan_of(member);
      check(plan);
      if (identity_) {
        identity_->add_member(plan);
      } else {
        identity_ = std::make_shared<Identity>(plan, options, context_);
      }
    } catch (const Error& error) {
      throw Error(error.kind(), prefix(member) + error.what());
    }
  }
  first_ = load(0);
}

job::Plan Members::plan_of(std::size_t member) const {
  return job::make_plan(spec_, sweep_.options_of(member));
}

void Members::check(const job::Plan& plan) const {
  job::Scope scope(&plan.parameters);
  job::name_known_shapes(plan, scope);
  for (const job::Buffer& buffer : plan.buffers) {
    if (scope.find(buffer.name() + "_count") == nullptr) continue;
    const std::uint64_t bytes = job::bytes_of(buffer, job::shape_of(buffer, scope));
    if (bytes <= most_bytes_ * slabs_) continue;
    throw Error(ErrorKind::job,
                fmt::format("'{}' takes {} bytes, and no selected device allows more than {} in "
                            "one buffer",
                            buffer.name(), bytes, most_bytes_));
  }
}

std::shared_ptr<const job::Plan> Members::load(std::size_t member, const LoopStart* start) const {
  if (member == 0 && first_ && start == nullptr) return first_;
  job::Plan plan = plan_of(member);
  if (start != nullptr) plan.pinned_tuning = start->tuning_for(plan);
  return load_buffers(std::move(plan), most_bytes_ * slabs_, context_, first_.get());
}

std::string Members::prefix(std::size_t member) const {
  return sweep_.is_single_run() ? "" : fmt::format("member {}: ", sweep_.name_of(member));
}

}  // namespace clyoke::exec
