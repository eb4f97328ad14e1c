#include "clyoke/simulation.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <future>
#include <map>
#include <thread>
#include <vector>

#include "clyoke/engine.h"
#include "support.h"

namespace clyoke {
namespace {

constexpr const char* ring_kernels = R"(
  kernel void tabulate(global uint* offsets, uint stride) {
    offsets[get_global_id(0)] = stride * get_global_id(0);
  }
  kernel void turn(global const uint* v, global uint* v_next, global const uint* offsets,
                   global const uint* bias, global uint* large, uint n, uint gain, uint reach,
                   uint step) {
    const uint i = get_global_id(0);
    v_next[i] = gain * v[(i + 1) % n + reach] + offsets[i] + bias[0] + step + EXTRA;
    if (v_next[i] >= 1000) atomic_inc(large);
  }
  kernel void negate(global uint* v) { v[get_global_id(0)] = -v[get_global_id(0)]; })";

constexpr const char* ring_job = R"(
  [params]
  half = 2
  n = "2 * half"
  gain = { default = 1, max = 9 }
  reach = 0
  stride = 1
  extra = 0
  start = 7
  stops = false
  steps = 50
  [defines]
  EXTRA = "extra"
  [buffers]
  v = { role = "state", type = "uint", shape = ["n"], fill = "start", save = true }
  v_next = { role = "state", type = "uint", shape = ["n"] }
  large = { role = "state", type = "uint", fill = 0 }
  offsets = { role = "scratch", type = "uint", shape = ["n"] }
  bias = { role = "table", type = "uint", default = 0 }
  [[setup]]
  kernel = "tabulate"
  global = ["n"]
  [[run]]
  kernel = "turn"
  global = ["n"]
  [[finish]]
  kernel = "negate"
  global = ["n"]
  [loop]
  steps = "steps"
  swap = [["v", "v_next"]]
  reset = ["large"]
  until = "stops && large > 0"
  must_converge = "stops"
  check_every = 10
)";

template <class Value = std::uint32_t>
std::vector<Value> values_of(const ArrayView& array) {
  REQUIRE(array.type == scalar_of<Value>());
  const auto* const first = static_cast<const Value*>(array.data);
  return {first, first + array.shape.at(0)};
}

/// The ring on a device, and the same on the host.
struct Ring {
  static Engine& engine() {
    setenv("POCL_DEVICES", "pthread pthread cpu cpu", 1);
    static Engine shared({.platform = "pocl", .device = "0,1"});
    return shared;
  }
  static const Job& job() {
    static const Job shared = Job::from_source(ring_kernels, ring_job);
    return shared;
  }

  void follow(std::uint64_t steps) {
    for (const std::uint64_t end = step + steps; step < end; ++step) {
      const std::vector<std::uint32_t> old = v;
      for (std::uint32_t i = 0; i < 4; ++i)
        v[i] = gain * old[(i + 1) % 4] + i + bias + static_cast<std::uint32_t>(step);
    }
  }
  void step_both(std::uint64_t steps) {
    CHECK(ring.step(steps).steps == steps);
    follow(steps);
    CHECK(ring.steps() == step);
    CHECK(values_of(ring.read("v")) == v);
  }

  Simulation ring = engine().start(job());
  std::vector<std::uint32_t> v = {7, 7, 7, 7};
  std::uint64_t step = 0;
  std::uint32_t gain = 1;
  std::uint32_t bias = 0;
};

TEST_CASE_FIXTURE(Ring, "steps add up however they are divided, on either device") {
  SUBCASE("the first") {}
  SUBCASE("the second") {
    ring = engine().start(job(), {.device = "1"});
    CHECK(ring.device().id == engine().devices()[1].id);
  }
  for (const std::uint64_t steps : {0, 1, 2, 1, 700, 33}) step_both(steps);
  CHECK(ring.report().stepping_s > 0);
}

TEST_CASE_FIXTURE(Ring, "stepping to the end and finishing gives what a run saves") {
  std::vector<std::uint32_t> saved(4);
  engine().submit(job(), {.outputs = {Output::into(saved)}}).wait();
  ring.step(7);
  CHECK(ring.step().steps == 43);
  CHECK(ring.step().steps == 0);
  ring.finish();
  CHECK(values_of(ring.read("v")) == saved);
}

TEST_CASE_FIXTURE(Ring, "states, tables and parameters change between steps") {
  step_both(3);
  v = {1, 20, 300, 4000};
  ring.write(Input::of(v, "v"));
  step_both(3);
  ring.set({{"gain", "3"}, {"bias", "5"}});
  gain = 3;
  bias = 5;
  step_both(3);
  ring.set({{"gain", "2"}, {"n", "4"}});
  gain = 2;
  step_both(2);
  CHECK(ring.parameters().at(2).second == "2");
  CHECK(ring.read("v").shape == Shape{4});
  CHECK(ring.read("large").shape == Shape{1});
}

TEST_CASE_FIXTURE(Ring, "a change that would leave something stale is refused whole") {
  const auto set = [&](const char* name, const char* value) {
    ring.set({{"v", "0,0,0,0"}, {"gain", "2"}, {name, value}});
    return 0;
  };
  CHECK_FAILS(set("n", "8"), "'n' cannot change between steps, because it sets the shape of 'v'");
  CHECK_FAILS(set("half", "3"), "would change the default of 'n'");
  CHECK_FAILS(set("extra", "1"), "is compiled into the kernels as EXTRA");
  CHECK_FAILS(set("stride", "2"), "went into the setup kernel 'tabulate'");
  CHECK_FAILS(set("start", "2"), "gave the first values of 'v'");
  CHECK_FAILS(set("offsets", "1,2,3,4"), "is not a state");
  CHECK_FAILS(set("gain", "10"), "gain must be at most 9");
  CHECK_FAILS(set("reach", "0.5"), "reach");
  CHECK_FAILS(set("gian", "1"), "did you mean 'gain'");
  CHECK_FAILS(set("bias", "1,2"), "has shape (2), but 'bias' takes (1)");
  CHECK_FAILS(ring.read("w"), "there is no state or table 'w'");
  step_both(2);
}

TEST_CASE_FIXTURE(Ring, "until is tested at the same steps however the calls fall") {
  ring.set({{"stops", "true"}, {"steps", "25"}});
  CHECK(!ring.step(13).converged);
  CHECK(ring.step().warning ==
        "'stops && large > 0' did not hold within 25 steps (stops = 1, large = 0)");
  // The values pass 1000 in step 44.
  CHECK(!ring.step(22).converged);
  const Stepped rest = ring.step(1000);
  CHECK(rest.converged);
  CHECK(rest.steps == 3);
  follow(50);
  CHECK(values_of(ring.read("v")) == v);
}

TEST_CASE_FIXTURE(Ring, "probes record every step from when they are set") {
  CHECK(ring.probes().empty());
  step_both(2);
  ring.probe({"v[ 3]"});
  CHECK_FAILS(ring.probe({"v[4]"}), "is not within 'v'");
  std::vector<std::uint32_t> expected;
  for (const char* next_gain : {"1", "3"}) {
    ring.set({{"gain", next_gain}});
    gain = std::stoi(next_gain);
    ring.step(600);
    for (int i = 0; i < 600; ++i) {
      follow(1);
      expected.push_back(v[3]);
    }
  }
  const std::vector<ResultArray> series = ring.probes();
  CHECK(values_of<std::uint64_t>(series.at(0).values).front() == 3);
  CHECK(values_of<std::uint64_t>(series.at(0).values).back() == 1202);
  CHECK(series.at(1).name == "v[3]");
  CHECK(values_of(series.at(1).values) == expected);
}

TEST_CASE_FIXTURE(Ring, "a cancelled call leaves the state of a whole step") {
  ring.probe({"v[0]"});
  SUBCASE("by its watcher") {
    const auto watcher = [](const Progress& progress) {
      if (progress.so_far.steps > 0U) throw Error(ErrorKind::cancelled, "enough");
    };
    CHECK_FAILS(ring.step(UINT64_MAX, watcher), "enough");
  }
  SUBCASE("from another thread, while a run shares the device") {
    auto stepping = std::async([&] { return test::error_of([&] { ring.step(UINT64_MAX); }); });
    while (ring.steps() == 0) std::this_thread::yield();
    std::vector<std::uint32_t> saved(4);
    engine().submit(job(), {.outputs = {Output::into(saved)}, .device = "0"}).wait();
    ring.cancel();
    CHECK(stepping.get() == "cancelled");
  }
  const ArrayView now = ring.read("v");
  follow(ring.steps());
  CHECK(values_of(now) == v);
  CHECK(values_of(ring.probes().at(1).values).size() == step);
  step_both(5);
}

TEST_CASE_FIXTURE(Ring, "calls from several threads take turns") {
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) {
    thread = std::async([&] {
      for (int i = 0; i < 10; ++i) ring.step(3);
    });
  }
  for (auto& thread : threads) thread.get();
  follow(120);
  CHECK(values_of(ring.read("v")) == v);
}

TEST_CASE_FIXTURE(Ring, "a new value that leads outside a buffer ends it with the source line") {
  step_both(1);
  ring.set({{"reach", "1"}});
  CHECK_FAILS(ring.step(1), "kernel.cl:9");
  CHECK_FAILS(ring.read("v"), "kernel.cl:9");
}

TEST_CASE_FIXTURE(Ring,
                  "a sweep and its probes come back as arrays, named as their files would be") {
  std::map<std::string, ArrayView> arrays;
  const auto keep = [&](const ResultArray& result) { arrays[result.name] = result.values; };
  RunOptions options{
      .outputs = {Output::arrays(keep)}, .sweep = {{"gain", "1,2,3"}}, .probes = {"v[2]"}};
  engine().submit(job(), options).wait();
  CHECK(arrays.size() == 9);
  gain = 3;
  follow(50);
  CHECK(values_of(arrays.at("2/probes/v[2]")).back() == v[2]);
  CHECK(values_of<std::uint64_t>(arrays.at("0/probes/step")).back() == 50);
  CHECK(values_of(arrays.at("2/v")).front() == -v[0]);
}

TEST_CASE_FIXTURE(Ring, "what cannot be a simulation is refused") {
  CHECK_FAILS(engine().start(Job::open("xor")), "has no state to step");
  CHECK_FAILS(engine().start(job(), {.outputs = {Output::into(v)}}), "writes nothing");
  CHECK_FAILS(engine().start(Job::from_source("\nkernel void turn() { x; }", ring_job)),
              "kernel.cl:2");
}

TEST_CASE_FIXTURE(Ring, "a simulation may outlive its Engine") {
  ring = Engine({.platform = "pocl"}).start(job());
  CHECK_FAILS(ring.step(1), "Engine has been destroyed");
}

}  // namespace
}  // namespace clyoke
