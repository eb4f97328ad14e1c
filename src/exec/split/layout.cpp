#include "exec/split/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "compiler/wire.h"
#include "exec/split/host_state.h"

namespace clyoke::exec::split {
namespace {

/// In proportion to the rates, but none above its limit. Empty if the limits add up to under 1.
std::vector<double> limited_shares(const std::vector<Hand>& hands,
                                   const std::vector<double>& limits) {
  std::vector<bool> is_limited(hands.size());
  std::vector<double> shares = limits;
  for (std::size_t pass = 0; pass < hands.size(); ++pass) {
    double left = 1;
    double rates = 0;
    for (std::size_t i = 0; i < hands.size(); ++i) {
      left -= is_limited[i] ? limits[i] : 0;
      rates += is_limited[i] ? 0 : hands[i].rate;
    }
    bool is_settled = true;
    for (std::size_t i = 0; i < hands.size(); ++i) {
      if (is_limited[i]) continue;
      const double fair = left * hands[i].rate / rates;
      shares[i] = std::min(fair, limits[i]);
      is_limited[i] = fair > limits[i];
      is_settled = is_settled && !is_limited[i];
    }
    if (is_settled) return shares;
  }
  return {};
}

}  // namespace

SlabTerms terms_of(const SlicedLoop& loop) {
  const DeviceJob& job = loop.stepper().job();
  SlabTerms terms{compiler::encode<compiler::Reply>(job.analysis())};
  for (const auto& [name, value] : tuning_of(job)) terms.names.push_back({name, value});
  for (const job::Buffer& buffer : job.plan().buffers) {
    const std::string& name = buffer.name();
    if (const auto type = job.scope().buffer_type(name))
      terms.names.push_back(
          {name, 0, Bytes::owning(job::encode(*job.scope().find(name), *type, name))});
  }
  for (const LoopModel::Form& form : loop.model()->forms) {
    terms.forms.push_back({form.entry,
                           loop.launches()[form.entry]->slicing(),
                           {form.reduces.begin(), form.reduces.end()}});
  }
  terms.probes = loop.model()->probes;
  return terms;
}

Partition lay_out(const SlicedLoop& loop, const Crew& crew, const std::vector<Hand>& hands,
                  std::uint64_t depth, std::uint64_t taken) {
  constexpr int most_tries = 8;
  std::vector<double> limits(hands.size(), std::numeric_limits<double>::infinity());
  for (int tries = 0; tries < most_tries; ++tries) {
    const std::vector<double> shares = limited_shares(hands, limits);
    if (shares.empty() && depth == 1) break;
    if (shares.empty()) return lay_out(loop, crew, hands, 1, taken);
    Partition partition(loop.model(), shares, loop.samples(depth));
    bool fits = true;
    for (std::size_t i = 0; i < hands.size(); ++i) {
      device::Info info = crew.info(hands[i].device);
      if (i == 0) info.memory_bytes -= std::min(taken, info.memory_bytes - 1);
      const double load = memory_load(partition.windows(i), info);
      // A halo does not shrink with its slab, so each try leaves more to spare.
      if (load > 1) limits[i] = shares[i] / load * (0.995 - 0.01 * tries * tries);
      fits = fits && load <= 1;
    }
    if (fits) return partition;
  }
  std::uint64_t bytes = 0;
  for (const auto& [part, buffer] : loop.model()->buffers) bytes += buffer.bytes;
  throw TooLarge(
      {ErrorKind::job,
       fmt::format("the job's buffers take {} bytes, and their slabs do not fit the {} "
                   "of the run",
                   bytes,
                   hands.size() == 1 ? "last device" : fmt::format("{} devices", hands.size()))});
}

}  // namespace clyoke::exec::split
