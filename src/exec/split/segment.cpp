#include <algorithm>
#include <ranges>
#include <utility>

#include "exec/split/partition.h"

// Turns a walk into each slab's commands. A queue runs in order, so what can run before the halo
// has arrived is put before its upload.
namespace clyoke::exec::split {
namespace {

/// Each step that begins early costs a launch for each edge.
constexpr std::uint64_t most_early_steps = 4;

/// The halo, and all that has been put off until it is there.
struct Pending : Touches {
  bool holds_up(const Touches& other) const {
    return writes.meets(other.reads) || writes.meets(other.writes) || reads.meets(other.writes);
  }
  void follow_swaps(const LoopModel& model) {
    for (const auto& [one, other] : model.swaps) {
      for (Region* it : {&reads, &writes}) std::swap((*it)[{one}], (*it)[{other}]);
    }
  }
};

/// The ids among `wanted` that need not wait, if they are enough to be worth a launch.
RangeSet free_ids(Reach& reach, const RangeSet& wanted, const Pending& pending) {
  RangeSet free;
  reach.visit([&](Range ids, const Touches& touched) {
    const RangeSet own = wanted & ids;
    const bool must_wait = pending.holds_up(touched);
    if (!must_wait) free += own;
    // A small buffer that all ids read would have the whole tree searched.
    return must_wait && !own.empty() && (ids.size() * 256 > reach.ids());
  });
  return 2 * free.count() >= wanted.count() ? free : RangeSet();
}

}  // namespace

Touches Partition::touches_of(std::size_t slab, const Action& action, const RangeSet& ids) const {
  Touches touched;
  const auto overwrite = [&](std::size_t buffer) {
    touched.writes[{buffer}].add(slabs_[slab].windows.at({buffer}));
  };
  if (action.kind == Action::Kind::launch) {
    const LoopModel::Form& form = model_->forms[action.index];
    touched = form.reach->touches(ids);
    std::ranges::for_each(form.reduces, overwrite);
  } else if (action.kind == Action::Kind::probe) {
    const LoopModel::Probe& probe = model_->probes[action.index];
    touched.reads[{probe.buffer}].add(probe.bytes);
  } else {
    overwrite(action.index);
  }
  return touched;
}

bool Partition::is_for(std::size_t slab, const Action& action) const {
  if (action.kind == Action::Kind::probe) return prober(action.index) == slab;
  // The first slab's copy of a sum keeps what there was.
  return action.kind == Action::Kind::reset || slab > 0;
}

void Partition::add_launches(std::vector<Command>& commands, std::size_t slab, Action action,
                             const RangeSet& ids) const {
  const auto is_sum = [&](std::size_t it) { return model_->buffers.at({it}).reduction->is_sum(); };
  const bool sums = std::ranges::any_of(model_->forms[action.index].reduces, is_sum);
  const RangeSet counted = sums ? ids & slabs_[slab].own.ids[action.index] : ids;
  for (const Range& range : counted) commands.push_back({action, range});
  action.kind = Action::Kind::repeat;
  for (const Range& range : ids - counted) commands.push_back({action, range});
}

void Partition::order(Segment& segment, std::size_t slab, const std::vector<Work>& works) const {
  Segment::Part& part = segment.parts[slab];
  Pending pending{{{}, part.halo}};
  for (const auto& [name, buffer] : model_->buffers) {
    if (buffer.reduction && !segment.discards.contains(name.buffer))
      pending.writes[name].add({0, buffer.bytes});
  }
  const std::uint64_t steps = works.back().action.row + 1 - segment.row;
  const bool begins_with_swap = works.front().action.kind == Action::Kind::swap;
  const std::uint64_t first_late = segment.row + (begins_with_swap ? 1 : 0) +
                                   std::clamp<std::uint64_t>(steps / 4, 1, most_early_steps);

  for (const auto& [action, ids] : works) {
    const bool may_be_early = action.row < first_late;
    if (action.kind == Action::Kind::swap) {
      pending.follow_swaps(*model_);
    } else if (action.kind == Action::Kind::launch) {
      RangeSet early;
      if (may_be_early && !pending.holds_up(touches_of(slab, action, {})))
        early = free_ids(*model_->forms[action.index].reach, ids[slab], pending);
      const RangeSet late = ids[slab] - early;
      add_launches(part.early, slab, action, early);
      add_launches(part.late, slab, action, late);
      if (may_be_early && !late.empty()) pending += touches_of(slab, action, late);
    } else if (is_for(slab, action)) {
      const Touches touched = touches_of(slab, action, {});
      const bool is_early = may_be_early && !pending.holds_up(touched);
      (is_early ? part.early : part.late).push_back({action});
      if (!is_early) pending += touched;
    }
  }
}

Segment Partition::segment_of(const Walk& walk) const {
  Segment segment{walk.reversed.back().action.row, std::vector<Segment::Part>(size())};
  std::vector<Work> works;
  std::set<std::size_t> used;
  for (const Work& work : walk.reversed | std::views::reverse) {
    const Action& action = work.action;
    if (action.kind == Action::Kind::reset) {
      if (used.insert(action.index).second) segment.discards.insert(action.index);
      segment.scatters.erase(action.index);
    } else if (action.kind == Action::Kind::probe) {
      used.insert(model_->probes[action.index].buffer);
    } else if (action.kind == Action::Kind::launch) {
      const LoopModel::Form& form = model_->forms[action.index];
      used.insert(form.consults.begin(), form.consults.end());
      for (const std::size_t buffer : form.reduces) {
        used.insert(buffer);
        if (segment.scatters.insert(buffer).second &&
            model_->buffers.at({buffer}).reduction->is_sum())
          works.push_back({{Action::Kind::clear, buffer, action.row}});
      }
    }
    works.push_back(work);
  }
  for (std::size_t slab = 0; slab < size(); ++slab) {
    for (const auto& [part, bytes] : walk.needs[slab]) {
      if (model_->buffers.at(part).changes)
        segment.parts[slab].halo[part] = bytes - slabs_[slab].kept.of(part);
    }
    order(segment, slab, works);
  }
  return segment;
}

}  // namespace clyoke::exec::split
