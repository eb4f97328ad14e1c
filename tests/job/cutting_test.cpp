#include "job/cutting.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "compiler/analysis_of.h"
#include "job/locate.h"

namespace clyoke::job {
namespace {

/// A bare kernel, planned as for a pipe and then, if that will not do, for a million records.
struct Planned {
  Planned(const std::string& arguments, const std::string& body, const RunOptions& options) {
    const std::string source = fmt::format("kernel void k({}) {{\n{}\n}}", arguments, body);
    const auto analysis = compiler::analysis_of(source);
    REQUIRE_MESSAGE(analysis->errors.empty(), analysis->errors);
    plan = make_plan(std::make_shared<Spec>(
                         complete_bare(job_from_text(source, {}), analysis->kernels, options)),
                     options);
    device = {job::bind(plan, Stage::run, analysis->kernels, plan.scope), &plan.scope};
    const auto cut = plan_cut(plan, {&device, 1}, std::nullopt);
    plan.cut = cut ? *cut : *plan_cut(plan, {&device, 1}, 1'000'000);
    fit_to_cut(plan, device.kernels, plan.scope);
  }

  std::string summary() const {
    const Cut& cut = plan.cut;
    if (cut.how == Cutting::whole) return "whole";
    std::string text = cut.how == Cutting::shifted   ? "shifted"
                       : cut.how == Cutting::rebased ? "rebased"
                                                     : "chunks";
    if (cut.multiple > 1) text += fmt::format(" by {}", cut.multiple);
    const BufferCut input = cut.buffers.empty() ? BufferCut() : cut.buffers[plan.first_input()];
    if (input.before + input.after > 0)
      text += fmt::format(" halo {},{}", input.before, input.after);
    if (cut.may_escape) text += " checked";
    if (cut.has_whole_spans) text += " spans";
    if (cut.records) return text + " counted";
    return cut.margin || cut.how != Cutting::shifted ? text : text + " true ids";
  }

  Plan plan;
  DeviceKernels device;
};

constexpr const char* usual = "global int* x, global int* y, int n";

void check_cuts(const std::string& arguments, const RunOptions& options,
                const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& each : cases) {
    INFO(each.first);
    CHECK_NOTHROW([&] {
      const Planned planned(arguments, "int i = get_global_id(0); " + each.first, options);
      CHECK_MESSAGE(planned.summary() == each.second, planned.plan.cut.reason);
    }());
  }
}

TEST_CASE("a kernel that keeps to its own record runs as written") {
  check_cuts(
      usual, {},
      {{"if (i < n) y[i] = x[i];", "rebased"},
       {"for (; i < n; i += get_global_size(0)) y[i] = x[i];", "rebased"},
       {"i = get_group_id(0) * get_local_size(0) + get_local_id(0); if (i < n) y[i] = x[i];",
        "rebased"},
       {"if (i < n) y[i] = x[i] + get_local_id(0);", "rebased by 256"},
       {"if (i < n) atomic_inc(&y[x[i] & 15]);", "rebased"},
       {"if (4 * i < n) for (int j = 0; j < 4; j++) y[4 * i + j] = x[4 * i + j];", "rebased by 4"},
       {"if (i < n) y[i] = x[i ^ 1];", "rebased by 2"}});
}

TEST_CASE("a kernel that reads neighbours gets their halo, at any length") {
  check_cuts(
      usual, {},
      {{"if (i < n) y[i] = i > 0 ? x[i] - x[i - 1] : 0;", "shifted halo 1,0"},
       {"if (i < n) y[i] = x[max(i - 2, 0)] + x[min(i + 3, n - 1)];", "shifted halo 2,3"},
       {"if (i < n) for (int j = i - 100; j < i + 100; j++) if (j >= 0 && j < n) y[i] += x[j];",
        "shifted halo 100,99"},
       {"if (i < n) for (int j = -5; j <= 5; j++) y[i] += x[clamp(i + j, 0, n - 1)];",
        "shifted halo 5,5"},
       {"if (i < n) for (int j = max(i - 6, 0), e = min(i + 3, n); j != e; j++) y[i] += x[j];",
        "shifted halo 6,2"},
       {"if (i < n) for (uint j = min(i + 3, n), b = max(i - 6, 0); j-- > b;) y[i] += x[j];",
        "shifted halo 6,2"},
       {"if (++i < n - 1) y[i] = x[i - 1] + x[i + 1];", "shifted halo 1,1"},
       {"if (i == 0) y[0] = x[0]; else if (i == n - 1) y[n - 1] = x[n - 1];", "shifted"},
       {"int r = i / 50, c = i % 50; if (i < n && r > 0) y[r * 50 + c] = x[i] - x[(r - 1) * 50 + "
        "c];",
        "shifted by 50 halo 50,0"}});
}

TEST_CASE("the usual idioms of other programs stream") {
  check_cuts(
      usual, {},
      {{"if (i >= n) return; int lo = max(i - 100, 0), hi = min(i + 100, n), s = 0;"
        "for (int j = lo; j < hi; j++) s += x[j]; y[i] = s / (hi - lo);",
        "shifted halo 100,99"},
       {"if (i >= n) return; int lo = i < 9 ? 0 : i - 9, s = 0;"
        "for (int j = lo; j <= i; j++) s += x[j]; y[i] = s;",
        "shifted halo 9,0"},
       {"if (i >= n) return; for (int k = 0; k < 8 && i + k < n; k++) y[i] += x[i + k];",
        "shifted halo 0,7"},
       {"if (i >= n) return; for (int k = 0; k < 8; k++) if (i >= k) y[i] += x[i - k];",
        "shifted halo 7,0"},
       {"if (i > 0 && i < n - 1) y[i] = x[i - 1] - 2 * x[i] + x[i + 1];", "shifted halo 1,1"},
       {"if (i >= n) return; int j = i + 2; if (j >= n) j = 2 * n - 2 - j; y[i] = x[j];",
        "shifted halo 2,2"},
       {"for (; i < n; i += get_global_size(0)) y[i] = x[i] - x[max(i - 1, 0)];",
        "shifted halo 1,0"},
       {"for (size_t j = get_global_id(0); j < n; j += get_global_size(0)) y[j] = x[j];",
        "rebased"},
       {"for (; i < n / 4; i += get_global_size(0)) vstore4(vload4(i, x), i, y);",
        "shifted by 4 counted"},
       {"for (int j = i * 512; j < min(n, i * 512 + 512); j++) y[j] = x[j];", "shifted by 512"},
       {"local int t[258]; int l = get_local_id(0); t[l + 1] = i < n ? x[i] : 0;"
        "if (l == 0) t[0] = i > 0 && i <= n ? x[i - 1] : 0;"
        "if (l == 255) t[257] = i + 1 < n ? x[i + 1] : 0;"
        "barrier(CLK_LOCAL_MEM_FENCE); if (i < n) y[i] = t[l] + t[l + 2];",
        "shifted by 256 halo 1,1"},
       {"local int h[64]; int l = get_local_id(0); if (l < 64) h[l] = 0;"
        "barrier(CLK_LOCAL_MEM_FENCE);"
        "for (; i < n; i += get_global_size(0)) atomic_inc(&h[x[i] & 63]);"
        "barrier(CLK_LOCAL_MEM_FENCE); if (l < 64) atomic_add(&y[l], h[l]);",
        "rebased by 256"},
       {"int s = 0; for (; i < n; i += get_global_size(0)) s += x[i]; atomic_add(y, s);",
        "rebased"}});
}

TEST_CASE("ids and lengths that are values are those of the whole input") {
  check_cuts(usual, {},
             {{"if (i < n) y[i] = x[i] + i;", "shifted true ids"},
              {"if (i < n) y[i] = i % 3 ? x[i] : 0;", "shifted true ids"},
              {"if (i < n) y[i] = i < 2000000000 ? x[i] : 0;", "shifted true ids"},
              {"if (i < n) y[i] = x[i] / n;", "shifted counted"}});
  check_cuts(usual, {.values = {{"n", "1000000"}}},
             {{"if (i < n) y[i] = x[i];", "shifted true ids"},
              {"y[i] = x[min(i + 1, n - 1)];", "shifted halo 0,1 counted"},
              {"for (; i < n; i += get_global_size(0)) y[i] = x[i];", "shifted counted"}});
}

TEST_CASE("what cannot be cut is tried with checks, or runs whole") {
  check_cuts("global int* x, global int* y", {},
             {{"y[i] = x[i + x[i]];", "shifted checked true ids"},
              {"y[i] = x[i] - x[0];", "whole"},
              {"y[x[i]] = 1;", "whole"},
              {"y[i % 2000000] = x[i];", "shifted counted"},
              {"y[i] = x[i] + (i ? y[i - 1] : 0);", "whole"},
              {"y[i] = x[i]; y[0] = 1;", "whole"}});
}

TEST_CASE("lines keep their own offsets unless those are values") {
  check_cuts(
      "global const uchar* t, global const uint2* t_spans, global uint* y", {},
      {{"for (uint k = 0; k < t_spans[i].y; k++) y[i] += t[t_spans[i].x + k];", "rebased checked"},
       {"uint2 s = t_spans[i]; uint p = s.x; while (p < s.x + s.y && t[p] > 32) p += t[p] > 127 ? "
        "2 : 1; y[i] = p - s.x;",
        "rebased checked"},
       {"y[i] = t_spans[i].x;", "shifted spans"},
       {"y[i] = i ? t_spans[i - 1].y : 0;", "shifted halo 1,0"}});
}

TEST_CASE("roles and the length follow from what a bare kernel does") {
  const Planned planned(
      "global int* lut, global int* x, global int* y, global uint* h, int n, int bins",
      "int i = get_global_id(0); if (i >= n) return;\n"
      "y[i] = lut[i % 4] + x[max(i - 100, 0)] + x[min(i + 99, n - 1)];\n"
      "atomic_inc(&h[(uint)x[i] % bins]);",
      {.values = {{"lut", "1,2,3,4"}, {"bins", "12"}}});
  const Spec& spec = *planned.plan.spec;
  CHECK(spec.length_parameter == "n");
  CHECK(spec.find_buffer("lut")->role == Role::table);
  CHECK(spec.find_buffer("h")->role == Role::total);
  CHECK(spec.find_buffer("h")->shape.at(0).text() == "12");
  const auto patterns = describe_patterns(planned.plan, planned.device);
  CHECK(patterns.at(1) == "reads i-100 to i+99");
  CHECK(patterns.at(2) == "writes i");

  CHECK_THROWS(Planned(usual, "int i = get_global_id(0); if (i < n / 2) y[i] = x[i];", {}));
}

TEST_CASE("ids stay small past 2^32 records, or the run is refused") {
  const ChunkPlace far{std::uint64_t{5} << 32, 1000, 1};
  Scope scope;
  const Planned stencil(usual,
                        "int i = get_global_id(0); if (i < n) y[i] = i ? x[i - 1] + x[i] : 0;", {});
  const std::uint64_t origin = enter_chunk(stencil.plan, far, scope);
  CHECK(far.first - origin > 1);
  CHECK(std::get<std::uint64_t>(*scope.find("count")) == far.first - origin + 1001);
  CHECK(far.first - origin < 100'000);

  const Planned numbered(usual, "int i = get_global_id(0); if (i < n) y[i] = x[i] + i;", {});
  CHECK_THROWS_WITH(enter_chunk(numbered.plan, far, scope), doctest::Contains("k.cl:2"));
}

}  // namespace
}  // namespace clyoke::job
