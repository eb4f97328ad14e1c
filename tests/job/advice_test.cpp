#include "job/binding.h"
#include "job/locate.h"
#include "job_support.h"

namespace clyoke::job {
namespace {

TEST_CASE("a bare kernel's n may have been meant as count") {
  const auto spec = std::make_shared<Spec>(complete_bare(
      {.is_bare = true, .sources = {"a.cl"}}, {kernel_from({"constant int* x", "int n"})}, {}));
  CHECK_FAILS(plan_for(spec, {}, {}), "n=VALUE, or call it 'count'");
}

TEST_CASE("structs are not read from a file that has a format") {
  const auto spec = job_from(
      "buffers.x = { role = 'input', type = 'struct', size = 8 }\nrun = [{ kernel = 'k' }]");
  CHECK(plan_for(spec, {"x.bin"}, {}).buffers[0].files.size() == 1);
  CHECK_FAILS(plan_for(spec, {"x.npy"}, {}), "read as raw bytes");
}

TEST_CASE("an output that no kernel writes is refused") {
  const auto check = [](const std::string& entry, const std::set<std::size_t>& written) {
    check_results_are_written(*job_from("buffers.x = { role = 'input', type = 'int' }\n"
                                        "buffers.y = { role = 'output', type = 'int' }\n"
                                        "[[run]]\nkernel = 'k'\n" +
                                        entry),
                              written);
  };
  CHECK_FAILS(check("", {}), "job.toml:3: no kernel writes the output 'y'");
  CHECK_NOTHROW(check("", {1}));
  CHECK_NOTHROW(check("if = false", {}));
}

TEST_CASE("a loop that changes no saved state is told of swap") {
  const auto check = [](const std::string& keys, const std::set<std::size_t>& written) {
    check_results_are_written(
        *job_from("buffers.u = { role = 'state', type = 'int', save = true }\n"
                  "buffers.v = { role = 'state', type = 'int', fill = 0 }\n"
                  "run = [{ kernel = 'k', global = 1 }]\n"
                  "[loop]\nsteps = 2\n" +
                  keys),
        written);
  };
  CHECK_FAILS(check("", {1}), "the loop never changes 'u'");
  CHECK_NOTHROW(check("", {0}));
  CHECK_NOTHROW(check("swap = [['v', 'u']]", {1}));
}

TEST_CASE("the habits of other languages are named in an expression") {
  CHECK_FAILS(Expression("a > 0 and b", "here"), "write '&&'");
  CHECK_FAILS(Expression("moved[0] == 0", "here"), "no indexing");
}

}  // namespace
}  // namespace clyoke::job
