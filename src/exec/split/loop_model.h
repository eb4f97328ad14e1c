#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "exec/split/reach.h"
#include "exec/split/reduction.h"

namespace clyoke::exec::split {

/// A loop reduced to what its slabs depend on: which bytes each range of ids touches.
struct LoopModel {
  struct Buffer {
    std::uint64_t bytes = 0;
    std::uint64_t element_bytes = 1;
    /// The loop writes, resets or swaps it.
    bool changes = false;
    std::optional<Reduction> reduction;
  };
  /// An entry's launches. One that indexes by `step` has a form for even steps and one for odd.
  struct Form {
    std::size_t entry = 0;
    std::shared_ptr<Reach> reach;
    double items_per_id = 1;
    /// The reductions that it adds to. Its reach leaves them out.
    std::set<std::size_t> reduces;
    /// Those that it uses as any other buffer, and so needs combined.
    std::set<std::size_t> consults;

    double items() const { return items_per_id * static_cast<double>(reach->ids()); }
  };
  struct Probe {
    std::size_t buffer = 0;
    Range bytes;
  };

  /// That buffer, and all that it trades places with.
  std::set<std::size_t> family_of(std::size_t buffer) const;

  std::map<job::BufferPart, Buffer> buffers;
  std::vector<Form> forms;
  std::vector<std::size_t> resets;
  std::vector<std::pair<std::size_t, std::size_t>> swaps;
  std::vector<Probe> probes;
};

/// One thing that happens in a **round**, which is some steps that are planned together.
struct Action {
  enum class Kind : std::uint8_t {
    reset,
    launch,
    swap,
    probe,
    /// Zeroes a slab's copy of a sum.
    clear,
    /// A launch whose sums are thrown away, since another slab counts those work-items.
    repeat,
  };
  Kind kind = Kind::launch;
  /// Of the buffer, the form or the probe.
  std::size_t index = 0;
  /// The swaps before it in the round.
  std::uint64_t row = 0;

  auto operator<=>(const Action&) const = default;
};
using Round = std::vector<Action>;

/// Adds a step that launches those forms.
void add_step(Round& round, const LoopModel& model, const std::vector<std::size_t>& forms);

}  // namespace clyoke::exec::split
