#include <doctest/doctest.h>

#include "analysis_of.h"
#include "support.h"

namespace clyoke::compiler {
namespace {

bool holds(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE("signatures have their types resolved") {
  const auto analysis = analysis_of(R"(
    typedef float real; typedef enum { down = -1, up } way; typedef struct { char c; long n; } pair;
    kernel void picture(read_only image2d_t image, sampler_t how) {}
    __attribute__((reqd_work_group_size(8, 2, 1)))
    kernel void step(global const real (*x)[2][3], constant bool* b, local uint3* t, way w, pair p,
                     global void* v, volatile global atomic_uint* a, unsigned n) {})");
  REQUIRE(analysis->errors == "");
  REQUIRE(analysis->kernels.size() == 2);
  CHECK(analysis->kernels[0].arguments[0].passing == Passing::opaque);
  CHECK(analysis->kernels[0].arguments[1].passing == Passing::opaque);
  const KernelInfo& kernel = analysis->kernels[1];
  CHECK(kernel.name == "step");
  CHECK((kernel.required_local == std::array<std::size_t, 3>{8, 2, 1}));
  const auto& all = kernel.arguments;
  CHECK((all[0].type == VectorType{Scalar::f32} && all[0].row_length == 6 && all[0].is_const));
  CHECK((all[0].type_name == "real" && all[0].size == 4));
  CHECK(
      (all[1].type == VectorType{Scalar::boolean} && all[1].passing == Passing::constant_pointer));
  CHECK((all[2].type == VectorType{Scalar::u32, 3} && all[2].size == 16 && !all[2].is_const));
  CHECK((all[3].type == VectorType{Scalar::i32} && all[3].passing == Passing::value));
  CHECK((!all[4].type && all[4].size == 16));
  CHECK((!all[5].type && all[5].size == 0 && all[5].type_name == "void"));
  CHECK((all[6].type == VectorType{Scalar::u32}));
  CHECK(all[7].type_name == "uint");
}

TEST_CASE("a text that Clang rejects keeps the signatures that it understood") {
  const auto analysis = analysis_of(
      "typedef int number;\nkernel void a(global number* y) { *y = vendors_own(); }\n"
      "kernel void b(global vendors_type* y) {}");
  CHECK(holds(analysis->errors, "k.cl:2:"));
  REQUIRE(analysis->kernels.size() == 1);
  CHECK((analysis->kernels[0].arguments[0].type == VectorType{Scalar::i32}));
  CHECK(!analysis->kernels[0].footprint);
  CHECK(analysis->kernels[0].obstacle.starts_with("k.cl:2: "));
}

TEST_CASE("conditions are decided by the driver's macros, and only those are asked for") {
  TestHost host;
  host.macros = {{"__AVX2__", "1"}, {"__has_builtin(own)", "1"}, {"__OPENCL_VERSION__", "120"}};
  host.files["k.cl"] = R"(
    #ifndef _K_H_
    #define _K_H_
    #define __MINE 1
    #if __MINE && defined(cl_mine) && !defined(cl_khr_fp16) && __AVX2__
    #  if __has_builtin(own) && !__has_builtin(__builtin_expect) && !defined(__SPIR__)
    constant float chosen = __OPENCL_VERSION__ + FLT_MAX;
    #  endif
    #elif defined(__NEVER__)
    #  error
    #endif
    #endif)";
  const auto analysis = analyse({.files = {"k.cl"}, .extensions = {"cl_mine"}}, host);
  CHECK(analysis->errors == "");
  CHECK(holds(analysis->text, "chosen = __OPENCL_VERSION__ + FLT_MAX"));
  CHECK(!holds(analysis->text, "#if"));
  CHECK(!holds(analysis->text, "error"));
  std::erase(host.asked, "__NEVER__");
  std::ranges::sort(host.asked);
  CHECK((host.asked == std::vector<std::string>{"__AVX2__", "__OPENCL_VERSION__", "__SPIR__",
                                                "__has_builtin(__builtin_expect)",
                                                "__has_builtin(own)"}));
}

TEST_CASE("an answer is kept until a file that it looked for changes") {
  TestHost host;
  host.files = {{"k.cl", "#define NAME(x) #x\n#include NAME(a.h)"},
                {"a.h", "#if __has_include(\"b.h\")\nwith\n#else\nwithout\n#endif"}};
  const Source source{.files = {"k.cl"}};
  const auto first = analyse(source, host);
  CHECK(holds(first->text, "\nwithout\n"));
  CHECK((analyse(source, host) == first));
  host.files["b.h"] = "";
  CHECK(holds(analyse(source, host)->text, "\nwith\n"));
  host.files["a.h"] = "#error gone";
  CHECK_FAILS(analyse(source, host), "a.h:1:2: error: gone");
}

}  // namespace
}  // namespace clyoke::compiler
