// Sixteen threads submit, poll, cancel and drop runs on one Engine. Whatever ends well must be
// exact, and a run's memory is freed the moment that its handle allows.
#include <clyoke/engine.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <future>
#include <random>
#include <string>
#include <vector>

namespace {

using Values = std::vector<std::uint32_t>;

constexpr const char* source = R"(
  kernel void mix_in(global const uint* x, global uint* y, uint key, uint count) {
    size_t i = get_global_id(0);
    if (i < count) y[i] = (x[i] ^ key) * 2654435761u;
  })";

constexpr const char* resident_source = R"(
  kernel void advance(global uint* v, uint key) { v[get_global_id(0)] += key; })";

constexpr const char* resident_file = R"(
  params = { key = 1 }
  buffers.v = { role = "state", type = "uint", save = true }
  run = [{ kernel = "advance", global = ["v_count"], local = [1] }]
  loop = { steps = 40 })";

struct Jobs {
  clyoke::Job stream = clyoke::Job::from_source(source);
  clyoke::Job resident = clyoke::Job::from_source(resident_source, resident_file);
  clyoke::Job broken = clyoke::Job::from_source("kernel void broken(global int* y) { y[0] = z; }");
};

struct Tally {
  int exact = 0;
  int wrong = 0;
};

bool fails_with(const clyoke::Run& run, clyoke::ErrorKind kind) {
  try {
    run.wait();
    return false;
  } catch (const clyoke::Error& error) {
    if (error.kind() != kind) throw;
    return true;
  }
}

void try_one(clyoke::Engine& engine, const Jobs& jobs, std::mt19937& random, Tally& tally) {
  const auto below = [&](std::uint32_t bound) {
    return static_cast<std::uint32_t>(random() % bound);
  };
  const bool is_resident = below(6) == 0;
  const std::uint32_t key = below(4);
  Values x(is_resident ? 64 : 1 + below(below(8) == 0 ? 10'000 : 500));
  std::ranges::generate(x, [&] { return static_cast<std::uint32_t>(random()); });
  Values y(x.size());
  clyoke::RunOptions options;
  options.inputs = {clyoke::Input::of(x)};
  options.outputs = {clyoke::Output::into(y)};
  options.values = {{"key", std::to_string(key)}};
  options.share = 1 + below(3);
  if (!is_resident && below(3) == 0) options.chunk = 1 + x.size() / 7;

  const std::uint32_t fate = below(10);
  if (fate == 0) {
    tally.wrong += fails_with(engine.submit(jobs.broken, options), clyoke::ErrorKind::job) ? 0 : 1;
    return;
  }
  const clyoke::Run run = engine.submit(is_resident ? jobs.resident : jobs.stream, options);
  run.wait_for(std::chrono::milliseconds(below(4)));
  tally.wrong += run.progress().so_far.records <= x.size() ? 0 : 1;
  if (fate <= 2) return;
  if (fate <= 4) run.cancel();
  if (fails_with(run, clyoke::ErrorKind::cancelled)) {
    tally.wrong += fate <= 4 ? 0 : 1;
    return;
  }
  for (std::uint32_t& value : x)
    value = is_resident ? value + 40 * key : (value ^ key) * 2654435761U;
  ++(x == y ? tally.exact : tally.wrong);
}

}  // namespace

int main() try {
  clyoke::EngineOptions options;
  // Fewer than the threads, so that some runs are cancelled while they wait for their turn.
  options.most_runs = 12;
  clyoke::Engine engine(options);
  const Jobs jobs;
  std::vector<std::future<Tally>> threads;
  for (unsigned seed = 1; seed <= 16; ++seed) {
    threads.push_back(std::async(std::launch::async, [&, seed] {
      std::mt19937 random(seed);
      Tally tally;
      for (int round = 0; round < 10; ++round) try_one(engine, jobs, random, tally);
      return tally;
    }));
  }
  Tally all;
  for (std::future<Tally>& thread : threads) {
    const Tally tally = thread.get();
    all = {all.exact + tally.exact, all.wrong + tally.wrong};
  }
  std::printf("%zu devices, %d exact, %d wrong\n", engine.devices().size(), all.exact, all.wrong);
  return all.wrong == 0 && all.exact >= 50 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
