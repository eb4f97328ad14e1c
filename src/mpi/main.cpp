#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <string_view>

#include "cli/process.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "mpi/agent.h"
#include "mpi/cluster.h"

namespace clyoke::mpi {
namespace {

/// Rank 0 is `clyoke run` with more devices.
[[noreturn]] void lead(Link& link, const HostShare& share, cli::Arguments arguments) {
  const auto cluster = std::make_shared<Cluster>(link);
  cli::before_exit([cluster](int status) {
    // A signal has reached the other ranks too, and they will not answer.
    if (status <= 128 || status == 128 + SIGPIPE) cluster->dismiss(status);
  });
  cli::name_origin_of_errors(fmt::format("rank 0 on {}: ", link.host()));

  const cli::RunSite site{[&](Engine& engine, const Job& job, const RunOptions& options) {
                            exec::Resources& resources = *Access::resources(engine);
                            share.keep_own_devices(resources);
                            const job::Spec& spec = *Access::spec(job);
                            const bool can_be_divided = spec.is_stream() ||
                                                        !options.sweep.empty() ||
                                                        options.split != "never";
                            cluster->enlist(resources, can_be_divided);
                            if (can_be_divided && link.size() > 1) resources.peers = cluster;
                          },
                          [&] {
                            cluster->check();
                            cluster->watch_for_frozen_ranks();
                          }};
  try {
    cli::run_at(site, arguments);
  } catch (const std::exception& error) {
    cli::exit_with(error);
  }
  cli::exit_now(0);
}

}  // namespace
}  // namespace clyoke::mpi

int main(int argc, const char* const* argv) try {
  using namespace clyoke;
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "--version") return std::puts("clyoke-mpi " CLYOKE_VERSION) < 0 ? 1 : 0;
  if (command != "run") {
    const bool is_asked = command == "--help" || command == "-h";
    std::fputs(
        "usage: mpirun -n RANKS clyoke-mpi run JOB ..., with the arguments of `clyoke run`\n",
        is_asked ? stdout : stderr);
    return is_asked ? 0 : 2;
  }
  cli::hold_stop_signals();
  mpi::Link link;
  const mpi::HostShare share(link);
  const cli::Arguments arguments(argv + 1, argv + argc);
  if (link.rank() == 0) mpi::lead(link, share, arguments);
  mpi::serve(link, share, arguments);
} catch (const std::exception& error) {
  clyoke::cli::exit_with(error);
}
