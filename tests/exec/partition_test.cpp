#include "exec/split/partition.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

// Random loops over cells of one byte each, run whole and by a partition's commands.
namespace clyoke::exec::split {
namespace {

constexpr std::uint64_t cell_count = 1500;
constexpr std::size_t grid_count = 3;
constexpr std::size_t sum_buffer = grid_count;
using Cells = std::vector<std::vector<std::uint64_t>>;

/// Id `i` mixes the cells of `from` around `first + i`, and perhaps the sum, into that of `to`.
struct Stencil {
  std::size_t from = 0;
  std::size_t to = 1;
  std::uint64_t first = 0;
  std::uint64_t ids = cell_count;
  std::uint64_t radius = 1;
  bool adds = false;
  bool reads_sum = false;

  Range read_by(Range some) const {
    return {std::max(first + some.begin, radius) - radius,
            std::min(first + some.end + radius, cell_count)};
  }
  void run(Cells& cells, Range some, bool counts) const {
    for (std::uint64_t id = some.begin; id < some.end; ++id) {
      std::uint64_t& own = cells[to][first + id];
      const Range read = read_by({id, id + 1});
      // A footprint says only what may be written.
      if (cells[from][read.begin] % 5 == 0) continue;
      for (std::uint64_t at = read.begin; at < read.end; ++at) own = 31 * own + cells[from][at];
      if (reads_sum) own += cells[sum_buffer][0];
      if (adds && counts) cells[sum_buffer][0] += own;
    }
  }
};

struct StencilLoop {
  void add(const Stencil& it, std::uint64_t unit) {
    const auto evaluate = [it](Range ids) {
      return std::vector<Range>{
          it.read_by(ids), {it.first + ids.begin, it.first + ids.end}, {0, it.reads_sum ? 1U : 0U}};
    };
    const std::vector<Reach::Access> accesses = {{{it.from}, cell_count, true, false},
                                                 {{it.to}, cell_count, true, true},
                                                 {{sum_buffer}, 1, true, false}};
    model->forms.push_back(
        {stencils.size(), std::make_shared<Reach>(accesses, it.ids, unit, evaluate)});
    if (it.adds) model->forms.back().reduces = {sum_buffer};
    if (it.reads_sum) model->forms.back().consults = {sum_buffer};
    stencils.push_back(it);
  }
  Round round(std::uint64_t steps) const {
    std::vector<std::size_t> forms(stencils.size());
    std::iota(forms.begin(), forms.end(), 0);
    Round made;
    for (std::uint64_t step = 0; step < steps; ++step) add_step(made, *model, forms);
    return made;
  }
  /// `cells` have the names of row 0 before and after.
  void at_row(Cells& cells, std::uint64_t row, const auto& work) const {
    const bool is_swapped = row % 2 == 1 && !model->swaps.empty();
    if (is_swapped) cells[0].swap(cells[1]);
    work();
    if (is_swapped) cells[0].swap(cells[1]);
  }
  void carry_out(Cells& cells, const Command& command) const {
    const Action& action = command.action;
    at_row(cells, action.row, [&] {
      if (action.kind == Action::Kind::reset || action.kind == Action::Kind::clear)
        std::ranges::fill(cells[action.index], action.kind == Action::Kind::reset ? 3 : 0);
      if (action.kind == Action::Kind::launch || action.kind == Action::Kind::repeat)
        stencils[action.index].run(cells, command.ids, action.kind == Action::Kind::launch);
    });
  }

  std::vector<Stencil> stencils;
  std::shared_ptr<LoopModel> model = [] {
    auto made = std::make_shared<LoopModel>();
    for (std::size_t grid = 0; grid < grid_count; ++grid)
      made->buffers[{grid}] = {cell_count, 1, true};
    made->buffers[{sum_buffer}] = {1, 1, true, Reduction()};
    return made;
  }();
};

StencilLoop random_loop(std::mt19937& random) {
  StencilLoop loop;
  for (std::uint64_t left = 1 + random() % 3; left > 0; --left) {
    Stencil it{.from = random() % grid_count, .radius = random() % 4};
    it.to = (it.from + 1 + random() % 2) % grid_count;
    if (!loop.stencils.empty() && random() % 2 == 0) {
      it.first = random() % (cell_count - 100);
      it.ids = 1 + random() % 100;
    }
    it.adds = random() % 4 == 0;
    it.reads_sum = !it.adds && random() % 4 == 0;
    loop.add(it, 1 + random() % 4);
  }
  if (random() % 2 == 0) loop.model->swaps = {{0, 1}};
  if (random() % 2 == 0) loop.model->resets = {random() % 3 == 0 ? 2 : sum_buffer};
  return loop;
}

/// Each slab has whole buffers here, of which all but what it owns and gets is garbage.
struct PlayedSlabs {
  PlayedSlabs(const StencilLoop& played, Partition& parts, const Cells& start)
      : loop(played), partition(parts), slabs(parts.size(), start) {}

  std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < (is_scattered ? slabs.size() : 1); ++i)
      sum += slabs[i][sum_buffer][0];
    return sum;
  }
  Cells gathered() const {
    Cells all(grid_count, std::vector<std::uint64_t>(cell_count));
    for (std::size_t slab = 0; slab < slabs.size(); ++slab)
      copy(partition.owned(slab), slabs[slab], all);
    all.push_back({total()});
    return all;
  }
  static void copy(const Region& region, const Cells& from, Cells& to) {
    for (const auto& [part, ranges] : region) {
      for (const Range& range : ranges)
        std::copy_n(&from[part.buffer][range.begin], range.size(), &to[part.buffer][range.begin]);
    }
  }
  void run(const Segment& segment) {
    Cells owned = gathered();
    for (std::size_t slab = 0; slab < slabs.size(); ++slab) {
      Cells& cells = slabs[slab];
      for (std::size_t grid = 0; grid < grid_count; ++grid) std::ranges::fill(cells[grid], 0xbad);
      copy(partition.owned(slab), owned, cells);
      const Segment::Part& part = segment.parts[slab];
      for (const Command& command : part.early) loop.carry_out(cells, command);
      loop.at_row(owned, segment.row,
                  [&] { loop.at_row(cells, segment.row, [&] { copy(part.halo, owned, cells); }); });
      if (is_scattered && !segment.discards.contains(sum_buffer))
        cells[sum_buffer] = owned[sum_buffer];
      for (const Command& command : part.late) loop.carry_out(cells, command);
      for (const auto& [name, halo] : part.halo)
        CHECK((halo - partition.windows(slab).at(name)).empty());
    }
    is_scattered = segment.scatters.contains(sum_buffer);
  }

  const StencilLoop& loop;
  Partition& partition;
  std::vector<Cells> slabs;
  bool is_scattered = false;
};

TEST_CASE("slabs give the result of whole launches, whatever the loop") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const StencilLoop loop = random_loop(random);
    std::vector<double> shares(2 + random() % 3);
    for (double& share : shares) share = 1 + static_cast<double>(random() % 9);
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= sum;
    Partition partition(loop.model, shares, std::array{loop.round(1 + random() % 8)});

    Cells whole(grid_count, std::vector<std::uint64_t>(cell_count));
    for (auto& grid : whole) std::ranges::generate(grid, std::ref(random));
    whole.push_back({7});
    PlayedSlabs played(loop, partition, whole);
    for (const std::uint64_t steps : {2, 10, 4}) {
      const Round round = loop.round(steps);
      for (const Action& action : round) {
        const bool is_launch = action.kind == Action::Kind::launch;
        loop.carry_out(whole, {action, {0, is_launch ? loop.stencils[action.index].ids : 0}});
      }
      for (const Segment& segment : partition.plan(round)) played.run(segment);
    }
    CHECK((played.gathered() == whole));
  }
}

TEST_CASE("a stencil exchanges a cell for each step, once in a round, behind its interior") {
  StencilLoop loop;
  loop.add({}, 1);
  loop.model->swaps = {{0, 1}};
  Partition partition(loop.model, std::vector{0.4, 0.6}, std::array{loop.round(8)});
  const std::vector<Segment>& segments = partition.plan(loop.round(8));
  REQUIRE_EQ(segments.size(), 1);
  const Segment::Part& first = segments[0].parts[0];
  CHECK_EQ(first.halo.of({0}).hull().begin, 600);
  CHECK_EQ(first.halo.of({0}).hull().end, 608);
  CHECK_EQ(partition.windows(0).at({0}).end, 608);
  REQUIRE_EQ(first.early.size(), 2);
  CHECK_GT(first.early[1].ids.size(), 580);
}

}  // namespace
}  // namespace clyoke::exec::split
