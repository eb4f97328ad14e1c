#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "exec/split/ownership.h"

// Which slab runs which ids, and what the slabs exchange. No pattern of access is recognised.
// A round is walked backwards from what each slab owns: it must run the ids that may write what it
// still needs, and then needs what those read. What it needs at the start and does not own is its
// halo. Where that would repeat too much of another slab's work, the walk starts afresh, so a round
// falls into **segments** with an exchange before each. Celerity derives its transfers likewise.
namespace clyoke::exec::split {

struct Command {
  Action action;
  /// For a launch.
  Range ids;
};

/// The bytes that a slab holds of each buffer.
using Windows = std::map<job::BufferPart, Range>;

struct Segment {
  struct Part {
    /// What it must get from the owners first.
    Region halo;
    /// Those that can run while the halo travels, and the rest.
    std::vector<Command> early;
    std::vector<Command> late;
  };

  /// Of its first action.
  std::uint64_t row = 0;
  /// By slab.
  std::vector<Part> parts;
  /// The reductions that it resets before any use, so that they need not be combined for it.
  std::set<std::size_t> discards;
  /// Those that it leaves in copies which differ.
  std::set<std::size_t> scatters;
};

class Partition {
 public:
  /// The windows are made to suit the `samples`, and any other round then keeps within them.
  Partition(std::shared_ptr<const LoopModel> model, std::span<const double> shares,
            std::span<const Round> samples);

  std::size_t size() const { return slabs_.size(); }
  const Region& owned(std::size_t slab) const { return slabs_[slab].own.bytes; }
  const Windows& windows(std::size_t slab) const { return slabs_[slab].windows; }
  /// Its part of the work-items.
  double share(std::size_t slab) const { return slabs_[slab].items / items_; }
  /// The slab that records that probe.
  std::size_t prober(std::size_t probe) const;

  /// Good until the next call.
  const std::vector<Segment>& plan(const Round& round);

 private:
  struct Slab {
    Ownership own;
    /// What it needs at the end of a segment.
    Region kept;
    /// By form: the ids that give it just that.
    std::vector<RangeSet> least_ids;
    double items = 0;
    /// All that it may touch.
    Region room;
    Windows windows;
  };
  /// An action with each slab's ids.
  struct Work {
    Action action;
    std::vector<RangeSet> ids;
  };
  /// A segment while it grows backwards.
  struct Walk {
    std::vector<Work> reversed;
    std::vector<Region> needs;
    std::set<std::size_t> consulted;
  };

  RangeSet ids_for(const Slab& slab, std::size_t form, const Region& needs) const;
  Touches touches_of(std::size_t slab, const Action& action, const RangeSet& ids) const;
  /// Returns false, and changes nothing, if an exchange should follow the action.
  bool prepend(Walk& walk, const Action& action, bool may_grow);
  std::vector<Walk> walk(const Round& round, bool may_grow);
  Segment segment_of(const Walk& walk) const;
  bool is_for(std::size_t slab, const Action& action) const;
  void add_launches(std::vector<Command>& commands, std::size_t slab, Action action,
                    const RangeSet& ids) const;
  void order(Segment& segment, std::size_t slab, const std::vector<Work>& works) const;
  void set_windows(Slab& slab) const;

  std::shared_ptr<const LoopModel> model_;
  std::vector<Slab> slabs_;
  double items_ = 0;
  std::map<Round, std::vector<Segment>> plans_;
};

}  // namespace clyoke::exec::split
