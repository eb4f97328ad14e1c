#include "mpi/host_share.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace clyoke::mpi {
namespace {

/// Unless told otherwise, Open MPI's mpirun binds each rank to one core or one socket, which would
/// leave the rest of the machine idle.
void undo_default_binding() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (!is_set("OMPI_MCA_orte_bound_at_launch") || is_set("OMPI_MCA_hwloc_base_binding_policy") ||
      is_set("OMPI_MCA_rmaps_base_mapping_policy") || is_set("OMPI_MCA_orte_rankfile") ||
      is_set("OMPI_MCA_hwloc_base_cpu_list")) {
    return;
  }
  cpu_set_t launchers;
  if (sched_getaffinity(getppid(), sizeof(launchers), &launchers) == 0) {
    sched_setaffinity(0, sizeof(launchers), &launchers);
  }
}

/// The `place`th of `parts` even runs of the cores in `allowed`, and at least one core.
cpu_set_t part_of(const cpu_set_t& allowed, std::size_t place, std::size_t parts) {
  const std::size_t cores = CPU_COUNT(&allowed);
  const std::size_t begin = cores * place / parts;
  const std::size_t end = std::max(cores * (place + 1) / parts, begin + 1);
  cpu_set_t part;
  CPU_ZERO(&part);
  for (std::size_t core = 0, seen = 0; seen < end; ++core) {
    if (CPU_ISSET(core, &allowed) && seen++ >= begin) CPU_SET(core, &part);
  }
  return part;
}

}  // namespace

HostShare::HostShare(const Link& link) {
  undo_default_binding();
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof(allowed), &allowed);
  const auto [masks, place] =
      link.exchange_on_host({reinterpret_cast<const char*>(&allowed), sizeof(allowed)});
  place_ = place;
  ranks_ = masks.size();
  if (CPU_COUNT(&allowed) == 0) return;

  // Ranks that the launcher has given cores of their own keep them all.
  const auto own = masks.begin() + static_cast<std::ptrdiff_t>(place);
  const cpu_set_t part =
      part_of(allowed, std::count(masks.begin(), own, *own), std::ranges::count(masks, *own));
  sched_setaffinity(0, sizeof(part), &part);
  // PoCL would start a thread for every core of the machine.
  setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(CPU_COUNT(&part)).c_str(), 0);
}

void HostShare::keep_own_devices(run::Resources& resources) const {
  std::vector<std::shared_ptr<run::DeviceSlot>> own;
  for (std::size_t dealt = 0; const auto& slot : resources.devices) {
    if (slot->info().is_cpu() || dealt++ % ranks_ == place_) own.push_back(slot);
  }
  resources.devices = own;
  resources.rates_folder.clear();
}

}  // namespace clyoke::mpi
