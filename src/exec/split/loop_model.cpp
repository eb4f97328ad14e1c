#include "exec/split/loop_model.h"

namespace clyoke::exec::split {

std::set<std::size_t> LoopModel::family_of(std::size_t buffer) const {
  std::set<std::size_t> family = {buffer};
  for (std::size_t pass = 0; pass < swaps.size(); ++pass) {
    for (const auto& [one, other] : swaps) {
      if (family.contains(one) || family.contains(other)) family.insert({one, other});
    }
  }
  return family;
}

void add_step(Round& round, const LoopModel& model, const std::vector<std::size_t>& forms) {
  const std::uint64_t row = round.empty() ? 0 : round.back().row + (model.probes.empty() ? 1 : 0);
  for (const std::size_t buffer : model.resets) round.push_back({Action::Kind::reset, buffer, row});
  for (const std::size_t form : forms) round.push_back({Action::Kind::launch, form, row});
  round.push_back({Action::Kind::swap, 0, row});
  for (std::size_t probe = 0; probe < model.probes.size(); ++probe)
    round.push_back({Action::Kind::probe, probe, row + 1});
}

}  // namespace clyoke::exec::split
