#include "clyoke/engine.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <numeric>
#include <vector>

#include "clyoke/analyzer.h"
#include "support.h"

namespace clyoke {
namespace {

using doctest::Contains;
using test::error_of;

constexpr const char* kernels = R"(
  kernel void scale(global const int* x, global int* y, int factor) {
    y[get_global_id(0)] = factor * x[get_global_id(0)];
  }
  kernel void look_up(global const int* x, global const int* table, uint table_count, global int* y) {
    y[get_global_id(0)] = table[x[get_global_id(0)] % table_count];
  }
  kernel void row_end(global const int* x, uint x_width, global int* y) {
    y[get_global_id(0)] = x[(get_global_id(0) + 1) * x_width - 1];
  }
  kernel void length(global const uchar* text, global const uint2* text_spans, global int* y) {
    y[get_global_id(0)] = text_spans[get_global_id(0)].y;
  })";

/// Two PoCL devices, under either name of its driver.
EngineOptions two_devices() {
  setenv("POCL_DEVICES", "pthread pthread cpu cpu", 1);
  return {.platform = "pocl", .device = "0,1"};
}

struct Library {
  static Engine& engine() {
    static Engine shared(two_devices());
    return shared;
  }

  static const Job& job() {
    static const Job shared = Job::from_source(kernels);
    return shared;
  }

  RunOptions scaling(int factor) {
    return {.inputs = {Input::of(x)},
            .values = {{"factor", std::to_string(factor)}},
            .outputs = {Output::into(y)},
            .kernel = "scale"};
  }

  static ErrorKind kind_of(const Run& run) {
    try {
      run.wait();
    } catch (const Error& error) {
      return error.kind();
    }
    FAIL("the run did not fail");
    return {};
  }

  std::vector<int> x{1, 2, 3, 4, 5, 6};
  std::vector<int> y = std::vector<int>(6);
};

TEST_CASE_FIXTURE(Library, "memory goes in and out, through both devices") {
  x.resize(5000);
  y.resize(5000);
  std::iota(x.begin(), x.end(), 0);
  RunOptions options = scaling(3);
  options.chunk = 100;
  const Run run = engine().submit(job(), options);
  const Report report = run.wait();
  for (int& value : x) value *= 3;
  CHECK(y == x);
  CHECK(report.records == 5000);
  CHECK(report.devices.at(0).chunks > 0);
  CHECK(report.devices.at(1).chunks > 0);
  CHECK(run.progress().fraction == 1);
}

TEST_CASE_FIXTURE(Library, "a job that is kept ready serves only the same values and tables") {
  for (const int factor : {2, 5, 2}) {
    engine().submit(job(), scaling(factor)).wait();
    CHECK(y[5] == 6 * factor);
  }
  for (const int first : {10, 30, 10}) {
    const std::vector<int> table{first, 20};
    engine()
        .submit(job(), {.inputs = {Input::of(x), Input::of(table, "table")},
                        .outputs = {Output::into(y)},
                        .kernel = "look_up"})
        .wait();
    CHECK(y == std::vector{20, first, 20, first, 20, first});
  }
}

TEST_CASE_FIXTURE(Library, "a second run builds nothing") {
  RunOptions options = scaling(11);
  options.device = "0";
  CHECK(engine().submit(job(), options).wait().devices.at(0).compile_s > 0);
  const Report again = engine().submit(job(), options).wait();
  REQUIRE(again.devices.size() == 1);
  CHECK(again.devices[0].compile_s == 0);
}

TEST_CASE_FIXTURE(Library, "a small run that is repeated times each command only for a trace") {
  RunOptions options = scaling(7);
  options.device = "0";
  engine().submit(job(), options).wait();

  y.assign(y.size(), 0);
  const DeviceReport whole = engine().submit(job(), options).wait().devices.at(0);
  CHECK(y == std::vector{7, 14, 21, 28, 35, 42});
  CHECK(whole.kernel_s > 0);
  CHECK(whole.download_s == 0);

  options.trace = true;
  const std::vector<Span> timeline = engine().submit(job(), options).wait().timeline;
  CHECK(std::ranges::count(timeline, Activity::kernel, &Span::activity) == whole.launches);
}

TEST_CASE_FIXTURE(Library, "memory holds rows or lines") {
  RunOptions options{
      .inputs = {Input::of(x, "", 3)}, .outputs = {Output::into(y)}, .kernel = "row_end"};
  CHECK(engine().submit(job(), options).wait().records == 2);
  CHECK(y == std::vector{3, 6, 0, 0, 0, 0});
  options.inputs = {Input::of(x, "", 4)};
  CHECK(error_of([&] { engine().submit(job(), options).wait(); }).c_str() ==
        Contains("whole rows"));

  const std::string first = "one\r\n\nthree";
  const std::string second = "4444\n";
  options = {.inputs = {Input::of(first), Input::of(second)},
             .outputs = {Output::into(y)},
             .kernel = "length"};
  CHECK(engine().submit(job(), options).wait().records == 4);
  CHECK(y == std::vector{3, 0, 5, 4, 0, 0});
}

TEST_CASE_FIXTURE(Library, "files and memory mix") {
  const test::TempFolder folder;
  RunOptions options = scaling(2);
  options.outputs = {{.path = folder.path() / "y.txt"}};
  engine().submit(job(), options).wait();
  CHECK(folder.read("y.txt") == "2\n4\n6\n8\n10\n12\n");
  options = scaling(2);
  options.inputs.clear();
  options.files = {folder.path() / "y.txt"};
  engine().submit(job(), options).wait();
  CHECK(y == std::vector{4, 8, 12, 16, 20, 24});
}

TEST_CASE_FIXTURE(Library, "each failure has its kind, and leaves the Engine whole") {
  CHECK(kind_of(engine().submit(Job::from_source("kernel void"), scaling(1))) == ErrorKind::job);
  RunOptions options = scaling(1);
  options.share = 0;
  CHECK(kind_of(engine().submit(job(), options)) == ErrorKind::arguments);
  options = scaling(1);
  options.device = "no such thing";
  CHECK(kind_of(engine().submit(job(), options)) == ErrorKind::arguments);
  options = scaling(1);
  options.inputs.clear();
  options.files = {"/no/such/file.npy"};
  CHECK(kind_of(engine().submit(job(), options)) == ErrorKind::input);
  options = scaling(1);
  options.outputs = {Output::into(std::span(y).first(2))};
  CHECK(kind_of(engine().submit(job(), options)) == ErrorKind::output);
  options.outputs = {{.receiver = [](auto, auto) { throw std::logic_error("mine"); }}};
  CHECK(kind_of(engine().submit(job(), options)) == ErrorKind::output);

  engine().submit(job(), scaling(7)).wait();
  CHECK(y[5] == 42);
}

template <class Values>
concept MakesAnInput = requires { Input::of(std::declval<Values>()); };

TEST_CASE_FIXTURE(Library, "an access outside a buffer fails its own run and no other") {
  const Job scatter = Job::from_source(
      "kernel void k(global const int* x, global int* y) { y[x[get_global_id(0)] - 1] = 7; }");
  const RunOptions options{.inputs = {Input::of(x)}, .outputs = {Output::into(y)}};
  x.back() = 1'000'000'000;
  const Run bad = engine().submit(scatter, options);
  CHECK(kind_of(bad) == ErrorKind::result);
  CHECK_THROWS_WITH(bad.wait(), Contains(":1: kernel 'k' writes y[999999999], and 'y' has 6"));
  CHECK(y == std::vector<int>(6));

  x.back() = 6;
  engine().submit(scatter, options).wait();
  CHECK(y == std::vector<int>(6, 7));
}

TEST_CASE("an input takes no memory that would be gone, or that holds pointers") {
  CHECK(MakesAnInput<const std::vector<int>&>);
  CHECK(MakesAnInput<std::string_view>);
  CHECK_FALSE(MakesAnInput<std::vector<int>>);
  CHECK_FALSE(MakesAnInput<std::vector<std::string>&>);
}

TEST_CASE_FIXTURE(Library, "completing a job that is whole changes nothing") {
  const Job scale = engine().complete(job(), "scale");
  CHECK(engine().complete(scale).describe().parameters.size() == 1);
  CHECK(engine().complete(Job::open("xor")).describe().inputs.size() == 2);
}

TEST_CASE_FIXTURE(Library, "an Analyzer throws only Errors") {
  const CheckOptions options{.on_launch = [](auto&&...) { throw std::bad_alloc(); }};
  CHECK_THROWS_WITH_AS(Analyzer(engine()).check(job(), scaling(1), options),
                       Contains("out of memory"), Error);
}

TEST_CASE("an earlier start can be added to a report with no devices") {
  Report report;
  count_earlier_start(report, 2);
  CHECK(report.wall_s == 2);
}

TEST_CASE_FIXTURE(Library, "runs beyond the most wait their turn, and can be cancelled meanwhile") {
  EngineOptions one_at_a_time = two_devices();
  one_at_a_time.most_runs = 1;
  Engine narrow(one_at_a_time);
  std::promise<void> gate;
  RunOptions held = scaling(1);
  held.outputs = {{.receiver = [open = gate.get_future().share()](auto, auto) { open.wait(); }}};
  const Run first = narrow.submit(job(), held);

  // Far more than there are descriptors or threads for.
  std::vector<Run> queued;
  while (queued.size() < 5000) queued.push_back(narrow.submit(job(), scaling(2)));
  const Run last = narrow.submit(job(), scaling(3));
  for (const Run& run : queued) run.cancel();
  CHECK(kind_of(queued.back()) == ErrorKind::cancelled);
  CHECK_FALSE(last.wait_for(std::chrono::milliseconds(10)));
  gate.set_value();
  CHECK(first.wait().records == 6);
  last.wait();
  CHECK(y[5] == 18);
}

Job endless() {
  return Job::from_source("kernel void spin(global uint* v) { ++v[0]; }", R"(
    buffers.v = { role = "state", type = "uint", shape = [1], fill = 0, save = true }
    run = [{ kernel = "spin", global = [1] }]
    loop = { steps = 1000000000000 })");
}

TEST_CASE_FIXTURE(Library, "the caller's memory takes no snapshots, and cannot be resumed") {
  const auto refusal = [](const Job& job, const RunOptions& options) {
    return error_of([&] { engine().submit(job, options).wait(); });
  };
  RunOptions options = scaling(2);
  options.resume = true;
  CHECK(refusal(job(), options).c_str() == Contains("an input is the caller's memory"));
  CHECK(refusal(endless(), {.outputs = {Output::into(y)}, .resume = true}).c_str() ==
        Contains("an output is the caller's memory"));
  CHECK(refusal(endless(), {.outputs = {Output::into(y)}, .snapshot_every = 2}).c_str() ==
        Contains("snapshots are numbered files"));
}

TEST_CASE_FIXTURE(Library, "a handle outlives its Engine") {
  const Run run = Engine(two_devices()).submit(endless(), {.outputs = {Output::into(y)}});
  CHECK(kind_of(run) == ErrorKind::cancelled);
}

TEST_CASE_FIXTURE(Library, "jobs with the same files share what is built, and no others do") {
  const test::TempFolder folder;
  const std::string path = folder.write("add.cl", R"(#include "term.h"
      kernel void add(global const int* x, global int* y) {
        y[get_global_id(0)] = x[get_global_id(0)] + TERM;
      })");
  const auto compiles = [&](const Job& opened) {
    const RunOptions options{.inputs = {Input::of(x)}, .outputs = {Output::into(y)}, .device = "0"};
    return engine().submit(opened, options).wait().devices.front().compile_s > 0;
  };
  folder.write("term.h", "#define TERM 10");
  const Job first = Job::open(path);
  CHECK(compiles(first));
  CHECK(!compiles(Job::open(path)));
  CHECK(y.front() == 11);
  folder.write("term.h", "#define TERM 20");
  CHECK(compiles(Job::open(path)));
  CHECK(y.front() == 21);
  CHECK(!compiles(first));
  CHECK(y.front() == 11);
}

}  // namespace
}  // namespace clyoke
