#include "exec/split/sliced_loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace clyoke::exec::split {
namespace {

/// A buffer up to this size may be a reduction even where it is among the largest.
constexpr std::uint64_t small_reduction = 64 << 10;

bool may_access(const Reach& reach, std::size_t buffer, bool must_write) {
  return std::ranges::any_of(reach.accesses(), [&](const Reach::Access& access) {
    return access.target.buffer == buffer && (access.writes || !must_write);
  });
}

}  // namespace

SlicedLoop::SlicedLoop(std::shared_ptr<const Stepper> stepper)
    : stepper_(std::move(stepper)), job_(stepper_->job()) {
  const job::Plan& plan = job_.plan();
  for (const auto& [part, window] : job_.persistent_windows()) {
    if (job_.is_taken(part) || plan.buffers[part.buffer].role() != job::Role::table)
      model_->buffers[part] = {window.size, plan.buffers[part.buffer].element_size};
  }
  for (std::size_t entry = 0; entry < job_.run_kernels().size(); ++entry) add_forms(entry);
  if (model_->forms.empty()) throw Unsplittable("no kernel runs in its steps");
  add_resets_and_swaps();
  for (const Probe& probe : stepper_->probes())
    model_->probes.push_back({probe.buffer, {probe.offset, probe.offset + probe.size}});
  if (most_slabs() < 2) {
    const job::BoundKernel& kernel = job_.run_kernels()[largest_form().entry].bound();
    throw Unsplittable(fmt::format("{}: kernel '{}' has too small a range", kernel.spec->origin,
                                   kernel.signature.name));
  }
  find_reductions();
  refuse_wide_accesses();
}

void SlicedLoop::add_forms(std::size_t entry) {
  const ReadyKernel& kernel = job_.run_kernels()[entry];
  const std::optional<LaunchFacts> facts =
      kernel.facts(job_.scope(), job_.persistent_windows(), Occasion::every_step, kernel.bound());
  first_forms_.push_back(model_->forms.size());
  launches_.emplace_back();
  if (!facts) return;
  const SlicedLaunch& launch = launches_.back().emplace(kernel, *facts, Loop(*stepper_).steps());
  const auto [x, y, z] = launch.slicing().whole.global;
  for (const std::shared_ptr<Reach>& reach : launch.reaches()) {
    model_->forms.push_back(
        {entry, reach, static_cast<double>(x * y * z) / static_cast<double>(reach->ids())});
    for (const Reach::Access& access : reach->accesses())
      model_->buffers.at(access.target).changes |= access.writes;
  }
}

void SlicedLoop::add_resets_and_swaps() {
  const job::Plan& plan = job_.plan();
  if (!plan.spec->loop) return;
  const auto changed = [&](const std::string& name) {
    const std::size_t buffer = plan.find_buffer(name).value();
    model_->buffers.at({buffer}).changes = true;
    return buffer;
  };
  for (const std::string& name : plan.spec->loop->reset) model_->resets.push_back(changed(name));
  for (const auto& [one, other] : plan.spec->loop->swap)
    model_->swaps.emplace_back(changed(one), changed(other));
}

const LoopModel::Form& SlicedLoop::largest_form() const {
  return *std::ranges::max_element(model_->forms, {}, &LoopModel::Form::items);
}

std::uint64_t SlicedLoop::most_slabs() const {
  return largest_form().reach->units();
}

/// Whether it is among the largest that change.
bool SlicedLoop::is_grid(const job::BufferPart& part) const {
  return std::ranges::none_of(model_->buffers, [&](const auto& other) {
    return other.second.changes && other.second.bytes > 4 * model_->buffers.at(part).bytes;
  });
}

/// What all the form's accesses to the buffer are, if one of them is wide.
std::optional<Reduction> SlicedLoop::reduction_by(const LoopModel::Form& form,
                                                  std::size_t buffer) const {
  std::optional<Reduction> found;
  bool is_wide = false;
  for (std::size_t i = 0; i < form.reach->accesses().size(); ++i) {
    if (form.reach->accesses()[i].target.buffer != buffer) continue;
    const std::optional<Reduction> own = Reduction::of(launches_[form.entry]->access(i));
    if (!own || (found && found != own)) return std::nullopt;
    found = own;
    is_wide = is_wide || form.reach->is_wide(i);
  }
  if (!is_wide || found->kind != compiler::AccessKind::write) return is_wide ? found : std::nullopt;
  // The host tells a flag's stores by the difference from its fill.
  const bool is_flag =
      form.reach->units() > 1 && std::ranges::count(model_->resets, buffer) > 0 &&
      std::ranges::all_of(model_->forms, [&](const LoopModel::Form& other) {
        return other.entry == form.entry || !may_access(*other.reach, buffer, true);
      });
  return is_flag ? found : std::nullopt;
}

void SlicedLoop::find_reductions() {
  for (auto& [part, buffer] : model_->buffers) {
    if (!buffer.changes || model_->family_of(part.buffer).size() > 1 ||
        (is_grid(part) && buffer.bytes > small_reduction)) {
      continue;
    }
    for (LoopModel::Form& form : model_->forms) {
      const std::optional<Reduction> own = reduction_by(form, part.buffer);
      if (!own || (buffer.reduction && buffer.reduction != own)) continue;
      buffer.reduction = own;
      form.reduces.insert(part.buffer);
      form.reach->ignore(part);
    }
    for (LoopModel::Form& form : model_->forms) {
      if (!form.reduces.contains(part.buffer) && may_access(*form.reach, part.buffer, false))
        form.consults.insert(part.buffer);
    }
  }
}

/// Such a loop would still give the right result, but each slab would do or fetch everything.
void SlicedLoop::refuse_wide_accesses() const {
  for (const LoopModel::Form& form : model_->forms) {
    const bool is_large = 4 * form.items() >= largest_form().items();
    for (std::size_t i = 0; i < form.reach->accesses().size(); ++i) {
      const Reach::Access& access = form.reach->accesses()[i];
      const LoopModel::Buffer& buffer = model_->buffers.at(access.target);
      if (!buffer.changes || !form.reach->is_wide(i) || form.reduces.contains(access.target.buffer))
        continue;
      if ((is_large && access.writes) || (!buffer.reduction && is_grid(access.target)))
        launches_[form.entry]->refuse_wide(i);
    }
  }
}

std::size_t SlicedLoop::form_at(std::size_t entry, std::uint64_t step) const {
  return first_forms_[entry] + step % launches_[entry]->reaches().size();
}

Round SlicedLoop::round(std::uint64_t begin, std::uint64_t end) const {
  Round made;
  job::Scope scope(&job_.scope());
  for (std::uint64_t step = begin; step < end; ++step) {
    job::set_built_in(*job_.plan().spec, scope, "step", step);
    std::vector<std::size_t> forms;
    for (std::size_t entry = 0; entry < launches_.size(); ++entry) {
      const ReadyKernel& kernel = job_.run_kernels()[entry];
      if (launches_[entry] && (!kernel.range_reads_step() || kernel.range(scope)))
        forms.push_back(form_at(entry, step));
    }
    add_step(made, *model_, forms);
  }
  return made;
}

std::vector<Round> SlicedLoop::samples(std::uint64_t steps) const {
  std::vector<Round> rounds(2);
  for (std::uint64_t step = 0; step < steps; ++step) {
    for (const bool takes_all : {false, true}) {
      std::vector<std::size_t> forms;
      for (std::size_t entry = 0; entry < launches_.size(); ++entry) {
        if (launches_[entry] && (takes_all || !job_.run_kernels()[entry].range_reads_step()))
          forms.push_back(form_at(entry, step));
      }
      add_step(rounds[takes_all ? 1 : 0], *model_, forms);
    }
  }
  return rounds;
}

}  // namespace clyoke::exec::split
