#include "mpi/host_share.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <string>

namespace clyoke::mpi {
namespace {

bool is_set(const char* variable) {
  return std::getenv(variable) != nullptr;
}

/// Open MPI 4 turns mpirun's options into variables. In 5, only its command line shows them.
bool was_told_how_to_bind() {
  constexpr std::array variables = {
      "OMPI_MCA_hwloc_base_binding_policy",    "OMPI_MCA_hwloc_base_cpu_list",
      "OMPI_MCA_rmaps_base_mapping_policy",    "OMPI_MCA_orte_rankfile",
      "PRTE_MCA_hwloc_default_binding_policy", "PRTE_MCA_hwloc_default_cpu_list",
      "PRTE_MCA_rmaps_default_mapping_policy"};
  if (std::ranges::any_of(variables, is_set)) return true;
  constexpr std::array options = {"-bind-to", "-cpu-set", "-cpu-list",     "rankfile",
                                  ":pe=",     "pe-list=", "binding_policy"};
  std::ifstream command("/proc/" + std::to_string(getppid()) + "/cmdline");
  for (std::string word; std::getline(command, word, '\0') && !word.ends_with("clyoke-mpi");) {
    for (char& letter : word) letter = static_cast<char>(std::tolower(letter & 0xFF));
    const auto is_in_word = [&](const char* it) { return word.find(it) != std::string::npos; };
    if (std::ranges::any_of(options, is_in_word)) return true;
  }
  return false;
}

/// Unless told otherwise, Open MPI's mpirun binds each rank to one core or one socket, which would
/// leave the rest of the machine idle.
void undo_default_binding() {
  const bool may_be_bound = is_set("OMPI_MCA_orte_bound_at_launch") || is_set("PRTE_LAUNCHED");
  if (!may_be_bound || was_told_how_to_bind()) return;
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

void HostShare::keep_own_devices(exec::Resources& resources) const {
  std::vector<std::shared_ptr<exec::LazyDevice>> own;
  for (std::size_t others = 0; const auto& lazy : resources.devices) {
    if (lazy->info().is_cpu() || others++ % ranks_ == place_) own.push_back(lazy);
  }
  resources.devices = own;
  resources.rates_folder.clear();
}

}  // namespace clyoke::mpi
