#include "job/binding.h"

#include <cstring>
#include <random>

#include "job/launch_range.h"
#include "job_support.h"

namespace clyoke::job {
namespace {

constexpr const char* buffers_of_every_kind = R"(
[params]
gain = 2.5
big = 300
extra = false
first = 0.25
[tune]
GROUP = { values = [64] }
[buffers]
x = { role = "input", type = "float" }
words = { role = "table", type = "lines" }
g = { role = "table", type = "graph" }
raw = { role = "output", type = "bytes" }
pairs = { role = "output", type = "struct", size = 16 }
best = { role = "total", type = "int", combine = "argmin" }
size = { role = "scratch", type = "uint" }
work = { role = "scratch", type = "uint", shape = ["count"] }
[[setup]]
kernel = "k"
global = [1]
[[run]]
kernel = "k"
)";

constexpr Target a_cpu{true, 2, 8};
constexpr Target a_gpu{false, 100, 1};
using Triple = std::array<std::size_t, 3>;

/// One entry of that job, with further `keys`, bound to a kernel.
struct Entry {
  explicit Entry(const compiler::KernelInfo& signature, const std::string& keys = "",
                 Stage stage = Stage::run)
      : plan(plan_for(job_from(buffers_of_every_kind + keys), {},
                      {{"words", "w.txt"}, {"g", "g.txt"}})) {
    set_tuning(plan, a_cpu, scope);
    kernels = job::bind(plan, stage, {signature}, scope);
  }

  template <class Plain>
  Plain value(std::size_t index) const {
    const auto bytes = std::get<ValueArgument>(kernels.at(0).arguments.at(index)).bytes(scope);
    Plain plain{};
    REQUIRE(bytes.size() == sizeof plain);
    std::memcpy(&plain, bytes.data(), sizeof plain);
    return plain;
  }

  BufferArgument buffer(std::size_t index) const {
    return std::get<BufferArgument>(kernels.at(0).arguments.at(index));
  }

  std::optional<LaunchRange> range(std::uint64_t count, const Target& target,
                                   std::optional<std::size_t> user_local = {}) {
    scope.set("count", count);
    return launch_range(kernels.at(0), scope, target, user_local);
  }

  Plan plan;
  Scope scope{&plan.parameters};
  std::vector<BoundKernel> kernels;
};

Entry taking(const std::string& argument, const std::string& keys = "", Stage stage = Stage::run) {
  return Entry(kernel_from({argument}), keys, stage);
}

TEST_CASE("pointers bind to buffers and their parts") {
  const Entry entry(
      kernel_from({"global const float4* in", "constant uint2* words_spans", "global char16* words",
                   "global const ulong* g_ids", "global double* raw", "global float4* pairs",
                   "global uint* best_at"}),
      "args = { in = 'x' }");
  const std::vector<BufferPart> expected = {{0, Part::data}, {1, Part::spans}, {1, Part::data},
                                            {2, Part::ids},  {3, Part::data},  {4, Part::data},
                                            {5, Part::at}};
  for (std::size_t i = 0; i < expected.size(); ++i) CHECK(entry.buffer(i).target == expected[i]);
  CHECK_FALSE(entry.buffer(0).writable);
  CHECK_FALSE(entry.buffer(1).writable);
  CHECK(entry.buffer(2).writable);
}

TEST_CASE("scalars bind to args, then the job's names, then the built-in ones") {
  Entry entry(kernel_from({"float gain", "int GROUP", "uint count", "float first", "short big",
                           "ulong size"}),
              "args = { big = 'big + count' }");
  entry.scope.set("count", std::uint64_t{7});
  entry.scope.set("first", std::uint64_t{1000});
  entry.scope.set("size", std::uint64_t{9});
  CHECK(entry.value<float>(0) == 2.5F);
  CHECK(entry.value<int>(1) == 64);
  CHECK(entry.value<unsigned>(2) == 7);
  CHECK(entry.value<float>(3) == 0.25F);
  CHECK(entry.value<short>(4) == 307);
  CHECK(entry.value<std::uint64_t>(5) == 9);
  CHECK(entry.kernels[0].takes_count);
  CHECK(taking("int n", "args = { n = 'count' }").kernels[0].takes_count);
  CHECK_FALSE(taking("uint x_count").kernels[0].takes_count);
}

TEST_CASE("fields are laid out as the C++ compiler does it") {
  struct Mixed {
    char a;
    short b;
    alignas(8) std::array<float, 2> c;
  };
  const auto mixed =
      taking("Mixed p", "args.p.fields = [['char', 1], ['short', 'big'], ['float2', 3, 'gain']]")
          .value<Mixed>(0);
  CHECK(mixed.a == 1);
  CHECK(mixed.b == 300);
  CHECK(mixed.c == std::array{3.0F, 2.5F});
  CHECK(taking("int3 p", "args.p.fields = [['int', 1, 2, 3]]").value<std::array<int, 4>>(0) ==
        std::array{1, 2, 3, 0});
  CHECK_FAILS(taking("Mixed p", "args.p.fields = [['int', 1]]"), "take 4 bytes, but");
  CHECK_FAILS(taking("int2 p", "args.p.fields = [['float', 1, 2]]"), "made of int");
  CHECK_FAILS(taking("Mixed p", "args.p.fields = [['int4', 1]]"), "needs 4 values");
}

TEST_CASE("an argument that cannot be bound is named with its remedy") {
  CHECK_FAILS(taking("global int* x"), "argument 'x' of kernel 'k' points to int, but 'x' holds");
  CHECK_FAILS(taking("global int* words"), "uchar or char");
  CHECK_FAILS(taking("global int2* words_spans"), "uint2");
  CHECK_FAILS(taking("global double* g_weights"), "needs weights = \"double\"");
  CHECK_FAILS(taking("global int* g"), "g_offsets");
  CHECK_FAILS(taking("global float* pairs"), "size = 16");
  CHECK_FAILS(taking("global int* bests"), "did you mean 'best'?");
  CHECK_FAILS(taking("global float* gain"), "take it by value");
  CHECK_FAILS(taking("local float* t"), "local_bytes");
  CHECK_FAILS(taking("float gains"), "did you mean 'gain'?");
  CHECK_FAILS(taking("float x"), "global pointer");
  CHECK_FAILS(taking("float count"), "only to an integer");
  CHECK_FAILS(taking("uchar big"), "300 does not fit");
  CHECK_FAILS(taking("int gain"), "not a whole number");
  CHECK_FAILS(taking("int step"), "only a resident job");
  CHECK_FAILS(taking("int count", "args = { cont = 1 }"), "has no argument 'cont'");
  CHECK_FAILS(Entry(kernel_from({}, "other")), "unknown kernel 'k'");
}

TEST_CASE("a setup kernel gets nothing that belongs to a chunk") {
  CHECK(taking("uint x_width", "", Stage::setup).kernels.size() == 1);
  for (const char* argument :
       {"uint count", "uint x_count", "global float* x", "global int* best", "global uint* work"}) {
    CHECK_FAILS(taking(argument, "", Stage::setup), "[[setup]] runs before");
  }
}

TEST_CASE("lines have a first too") {
  const Plan plan = plan_for(
      job_from("buffers.t = { role = 'input', type = 'lines' }\nrun = [{ kernel = 'k' }]"), {}, {});
  const auto kernels = job::bind(plan, Stage::run, {kernel_from({"ulong first"})}, {});
  CHECK(std::get<ValueArgument>(kernels.at(0).arguments.at(0)).reads("first"));
}

TEST_CASE("an entry that never runs needs no kernel") {
  CHECK(Entry(kernel_from({}, "other"), "if = 'count > 1 && (extra || big < 0)'").kernels.empty());
  Entry sometimes(kernel_from({}), "if = 'extra && big || count > 1'");
  CHECK_FALSE(sometimes.range(1, a_cpu).has_value());
  CHECK(sometimes.range(2, a_cpu).has_value());
}

TEST_CASE("a range is rounded up only if the kernel can tell") {
  CHECK(taking("uint count", "local = [64]").range(100, a_gpu)->global[0] == 128);
  CHECK(taking("int big", "global = [5, 'count']\nlocal = [4, 8]\nround_up = true")
            .range(9, a_cpu)
            ->global == Triple{8, 16, 1});
  CHECK_FALSE(taking("uint count").range(0, a_gpu).has_value());
  CHECK_FAILS(taking("uint x_count", "local = [64]").range(100, a_gpu), "do not divide");
  CHECK_FAILS(taking("uint count", "local = [2048]").range(1, a_gpu), "at most 1024");
  CHECK_FAILS(taking("uint count", "local = [0]").range(1, a_gpu), "cannot be 0");
  CHECK_FAILS(taking("int big", "global = [1e9, 1e9]").range(1, a_gpu), "2^48");
}

TEST_CASE("the source fixes a work-group before the user does") {
  compiler::KernelInfo fixed = kernel_from({"uint count"});
  fixed.required_local = {32, 1, 1};
  CHECK(Entry(fixed).range(33, a_cpu, 8)->global[0] == 64);
  CHECK_FAILS(Entry(fixed, "local = [64]").range(1, a_cpu), "requires work-groups of 32");
  CHECK(taking("int big").range(96, a_cpu, 48)->local == Triple{48, 1, 1});
  CHECK(taking("int big").range(97, a_cpu, 48)->global[0] == 97);
  CHECK_FAILS(taking("int big", "global = [97]").range(1, a_cpu, 48), "do not divide");
}

TEST_CASE("default work-groups are few, and give way to an exact range") {
  Entry rounded = taking("uint count");
  CHECK(rounded.range(100, a_cpu)->local == Triple{1, 1, 1});
  CHECK(rounded.range(1001, a_cpu)->local == Triple{16, 1, 1});
  CHECK(rounded.range(100'001, a_cpu)->local == Triple{256, 1, 1});
  CHECK(rounded.range(100'001, a_gpu)->local == Triple{256, 1, 1});
  CHECK(chunk_multiple(rounded.kernels[0], rounded.scope, a_cpu, {}) == 1);
  Entry exact = taking("int big");
  CHECK(exact.range(100'016, a_cpu)->local == Triple{16, 1, 1});
  CHECK(exact.range(100'001, a_cpu)->local == Triple{1, 1, 1});
  CHECK_FALSE(exact.range(100'001, a_gpu)->local.has_value());
  CHECK(chunk_multiple(exact.kernels[0], exact.scope, a_gpu, {}) == 256);
  CHECK(chunk_multiple(exact.kernels[0], exact.scope, a_cpu, 48) == 48);
}

TEST_CASE("any default launch is one that OpenCL accepts") {
  std::mt19937 random(1);
  for (int i = 0; i < 400; ++i) {
    const bool round_up = random() % 2 == 0;
    const Triple wanted = {1 + random() % 4096, 1 + random() % 64, 1 + random() % 4};
    compiler::KernelInfo signature = kernel_from({});
    signature.largest_group = 1 + random() % 300;
    Entry entry(signature, "global = ['count', " + std::to_string(wanted[1]) + ", " +
                               std::to_string(wanted[2]) + "]\n" +
                               (round_up ? "round_up = true" : ""));
    const LaunchRange range = *entry.range(wanted[0], i % 2 == 0 ? a_cpu : a_gpu);
    const Triple local = range.local.value_or(Triple{1, 1, 1});
    CHECK(local[0] * local[1] * local[2] <= signature.largest_group);
    for (std::size_t d = 0; d < 3; ++d) {
      CHECK(range.global[d] % local[d] == 0);
      CHECK(range.global[d] - wanted[d] < (round_up ? local[d] : 1));
    }
  }
}

}  // namespace
}  // namespace clyoke::job
