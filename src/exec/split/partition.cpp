#include "exec/split/partition.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace clyoke::exec::split {
namespace {

/// The part of a slab's step that one launch may add by repeating the work of others.
constexpr double most_repeated = 1.0 / 16;
/// Keeps a GPU's accesses aligned, and a fill's pattern in phase.
constexpr std::uint64_t window_alignment = 256;
constexpr std::size_t most_plans = 256;

}  // namespace

Partition::Partition(std::shared_ptr<const LoopModel> model, std::span<const double> shares,
                     std::span<const Round> samples)
    : model_(std::move(model)) {
  for (Ownership& own : divide(*model_, shares)) slabs_.push_back({std::move(own)});
  for (Slab& slab : slabs_) {
    slab.kept = slab.own.bytes;
    for (const auto& [part, buffer] : model_->buffers) {
      if (buffer.reduction) slab.kept[part].add({0, buffer.bytes});
    }
    slab.room = slab.kept;
    for (std::size_t form = 0; form < model_->forms.size(); ++form) {
      slab.least_ids.push_back(ids_for(slab, form, slab.kept));
      slab.room += model_->forms[form].reach->touches(slab.least_ids.back()).all();
      slab.items +=
          model_->forms[form].items_per_id * static_cast<double>(slab.own.ids[form].count());
    }
    items_ += slab.items;
  }
  for (std::size_t i = 0; i < model_->probes.size(); ++i)
    slabs_[prober(i)].room[{model_->probes[i].buffer}].add(model_->probes[i].bytes);
  for (const Round& sample : samples) walk(sample, true);
  for (Slab& slab : slabs_) set_windows(slab);
}

void Partition::set_windows(Slab& slab) const {
  for (const auto& [part, buffer] : model_->buffers) {
    RangeSet bytes;
    for (const std::size_t member : model_->family_of(part.buffer))
      bytes += slab.room.of({member, part.part});
    const Range hull = bytes.hull();
    slab.windows[part] = {hull.begin - hull.begin % window_alignment, hull.end};
  }
  for (const auto& [part, window] : slab.windows) slab.room[part] = window;
}

std::size_t Partition::prober(std::size_t probe) const {
  const LoopModel::Probe& element = model_->probes[probe];
  const auto owner = std::ranges::find_if(slabs_, [&](const Slab& slab) {
    return !(slab.own.bytes.of({element.buffer}) & element.bytes).empty();
  });
  return owner != slabs_.end() ? owner - slabs_.begin() : 0;
}

RangeSet Partition::ids_for(const Slab& slab, std::size_t form, const Region& needs) const {
  return model_->forms[form].reach->writers_of(needs) += slab.own.ids[form];
}

bool Partition::prepend(Walk& walk, const Action& action, bool may_grow) {
  Work work{action, std::vector<RangeSet>(size())};
  if (action.kind == Action::Kind::launch) {
    const LoopModel::Form& form = model_->forms[action.index];
    if (std::ranges::find_first_of(form.reduces, walk.consulted) != form.reduces.end())
      return false;
    std::vector<Touches> touched;
    for (std::size_t i = 0; i < size(); ++i) {
      const Slab& slab = slabs_[i];
      work.ids[i] = ids_for(slab, action.index, walk.needs[i]);
      const auto repeated =
          static_cast<double>((work.ids[i] - slab.least_ids[action.index]).count());
      if (repeated * form.items_per_id > most_repeated * slab.items) return false;
      touched.push_back(form.reach->touches(work.ids[i]));
      if (!may_grow && !slab.room.covers(touched.back().all())) return false;
    }
    for (std::size_t i = 0; i < size(); ++i) {
      // A footprint says only what may be written, so nothing is ever needed less.
      walk.needs[i] += touched[i].reads;
      if (may_grow) slabs_[i].room += touched[i].all();
    }
    walk.consulted.insert(form.consults.begin(), form.consults.end());
  } else if (action.kind == Action::Kind::swap) {
    for (const auto& [one, other] : model_->swaps | std::views::reverse) {
      for (Region& needs : walk.needs) std::swap(needs[{one}], needs[{other}]);
    }
  } else if (action.kind == Action::Kind::probe) {
    walk.consulted.insert(model_->probes[action.index].buffer);
  } else {
    walk.consulted.erase(action.index);
  }
  walk.reversed.push_back(std::move(work));
  return true;
}

std::vector<Partition::Walk> Partition::walk(const Round& round, bool may_grow) {
  Walk fresh;
  for (const Slab& slab : slabs_) fresh.needs.push_back(slab.kept);
  std::vector<Walk> walks = {fresh};
  for (const Action& action : round | std::views::reverse) {
    // A fresh walk takes any action, since the windows were made for that.
    if (!prepend(walks.back(), action, may_grow))
      prepend(walks.emplace_back(fresh), action, may_grow);
  }
  return walks;
}

const std::vector<Segment>& Partition::plan(const Round& round) {
  if (const auto found = plans_.find(round); found != plans_.end()) return found->second;
  if (plans_.size() == most_plans) plans_.clear();
  std::vector<Segment> segments;
  const std::vector<Walk> walks = walk(round, false);
  for (const Walk& each : walks | std::views::reverse) segments.push_back(segment_of(each));
  return plans_[round] = std::move(segments);
}

}  // namespace clyoke::exec::split
