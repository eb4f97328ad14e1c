#include "job/locate.h"
#include "job/program_text.h"
#include "job_support.h"

namespace clyoke::job {
namespace {

using Files = std::vector<std::string>;

constexpr const char* many_values = R"(
require = [{ that = "n < 100", message = "n is too large" }, { that = "LANES <= n" }]
[params]
twice = "2 * n"
n = { default = 20, min = 1 }
dt = 0.5
seed = { about = "of the generator" }
undirected = false
rows = "edges_count"
real = { default = "float", choices = ["float", "double"] }
[tune]
LANES = { values = [4, 1, 16], cpu = "device_lanes" }
[buffers]
key = { role = "table", type = "uchar", default = [1, 0x10] }
x = { role = "input", type = "{real}3" }
edges = { role = "table", type = "graph", direction = "undirected ? 'both' : 'in'" }
y = { role = "output", type = "struct", size = "4 * n" }
[[run]]
kernel = "k"
)";

Plan with_values(NamedValues values, const Files& files = {}) {
  values.insert(values.begin(), {{"seed", "0xFFFFFFFFFFFFFFFF"}, {"edges", "g.txt"}});
  return plan_for(job_from(many_values), files, values);
}

Spec bare_from(const std::vector<compiler::KernelInfo>& kernels, const std::string& name = "") {
  return complete_bare({.name = "bare", .is_bare = true, .sources = {"bare.cl"}}, kernels,
                       {.kernel = name});
}

Spec bare_taking(const std::vector<std::string>& arguments, const RunOptions& options = {}) {
  return complete_bare({.name = "bare", .is_bare = true, .sources = {"bare.cl"}},
                       {kernel_from(arguments)}, options);
}

TEST_CASE("parameters take their defaults and the user's values") {
  const Plan plain = with_values({});
  CHECK(text_in(plain.parameters, "twice") == "40");
  CHECK(text_in(plain.parameters, "seed") == "18446744073709551615");
  CHECK(plain.buffers[1].element_size == 16);
  CHECK(plain.buffers[2].direction == Direction::in);
  CHECK(plain.buffers[3].element_size == 80);

  const Plan set =
      with_values({{"n", "3e1"}, {"dt", "2"}, {"real", "double"}, {"undirected", "true"}});
  CHECK(text_in(set.parameters, "twice") == "60");
  CHECK(std::holds_alternative<std::int64_t>(*set.parameters.find("n")));
  CHECK(std::holds_alternative<double>(*set.parameters.find("dt")));
  CHECK(set.buffers[1].type == VectorType{Scalar::f64, 3});
  CHECK(set.buffers[2].direction == Direction::both);
}

TEST_CASE("a wrong or missing value is named") {
  CHECK_FAILS(with_values({{"n", "0"}}), "n must be at least 1, not 0");
  CHECK_FAILS(with_values({{"n", "nan"}}), "at least 1");
  CHECK_FAILS(with_values({{"n", "100"}}), "n is too large (n = 100)");
  CHECK_FAILS(with_values({{"n", "1 -D X"}}), "must be a number");
  CHECK_FAILS(with_values({{"undirected", "2"}}), "true or false");
  CHECK_FAILS(with_values({{"real", "doubel"}}), "did you mean 'double'?");
  CHECK_FAILS(with_values({{"LANES", "8"}}), "values: 4, 1, 16");
  CHECK_FAILS(with_values({{"sed", "8"}}), "did you mean 'seed'?");
  CHECK_FAILS(plan_for(job_from(many_values), {}, {}), "give it as seed=VALUE");
  CHECK_FAILS(plan_for(job_from(many_values), {}, {{"seed", "1"}}), "give it as edges=FILE");
}

TEST_CASE("files go to the first buffer that needs one") {
  CHECK(with_values({}).buffers[0].files == Files{"1,16"});
  CHECK(with_values({}).buffers[1].files == Files{"-"});
  CHECK(with_values({}, {"a", "b"}).buffers[1].files == Files{"a", "b"});
  CHECK(with_values({{"x", "a"}, {"x", "b"}}).buffers[1].files == Files{"a", "b"});
  CHECK_FAILS(with_values({{"x", "a"}}, {"b"}), "no buffer is left for 'b'");
  CHECK_FAILS(with_values({{"y", "out.npy"}}), "use -o y=out.npy");
  CHECK_FAILS(with_values({{"key", "-"}}), "cannot both read standard input");
  CHECK_FAILS(with_values({{"edges", "h.txt"}}), "takes one file");
}

TEST_CASE("a state needs a file only if it has no shape") {
  const auto with_state = [](const std::string& keys, const Files& files) {
    const auto spec = job_from("buffers.v = { role = 'state', type = 'int'" + keys +
                               " }\nrun = [{ kernel = 'k', global = 1 }]");
    return plan_for(spec, files, {}).buffers[0].files;
  };
  CHECK(with_state("", {}) == Files{"-"});
  CHECK(with_state(", shape = [4]", {}).empty());
  CHECK(with_state(", shape = [4]", {"a"}) == Files{"a"});
  CHECK_FAILS(with_state(", fill = 1", {"a"}), "reads no FILE");
}

TEST_CASE("tuning values follow the device unless they are pinned") {
  const auto tuned = [](const NamedValues& values, const Target& target, const char* name) {
    const Plan plan = with_values(values);
    Scope scope(&plan.parameters);
    scope.set("edges_count", std::uint64_t{7});
    set_tuning(plan, target, scope);
    return text_in(scope, name);
  };
  CHECK(tuned({}, {}, "LANES") == "4");
  CHECK(tuned({}, {true, 2, 16}, "LANES") == "16");
  CHECK(tuned({}, {true, 2, 8}, "LANES") == "4");
  CHECK(tuned({{"LANES", "1"}}, {true, 2, 16}, "LANES") == "1");
  CHECK(tuned({}, {}, "rows") == "7");
  CHECK_FAILS(tuned({{"n", "2"}}, {}, "LANES"), "requires that LANES <= n (LANES = 4, n = 2)");
}

TEST_CASE("a bare kernel's arguments imply its job") {
  const Spec spec = bare_taking({"global const float4* x", "constant int* t", "uint t_count",
                                 "global const uchar* rows", "int rows_width", "global Pair* y",
                                 "uint y_width", "uint count", "float step", "float first"});
  REQUIRE(spec.buffers.size() == 4);
  CHECK(spec.buffers[0].type == "float4");
  CHECK(spec.buffers[0].single_values);
  CHECK(spec.buffers[1].role == Role::table);
  CHECK(spec.buffers[2].role == Role::input);
  CHECK_FALSE(spec.buffers[2].single_values);
  CHECK(spec.buffers[3].role == Role::output);
  CHECK(spec.buffers[3].struct_size->size({}) == 16);
  CHECK(spec.buffers[3].width->text() == "y_width");
  Files parameters;
  for (const ParameterSpec& parameter : spec.parameters) parameters.push_back(parameter.name);
  CHECK(parameters == Files{"y_width", "step", "first"});
}

TEST_CASE("spans make lines, beside which only columns of their table are inputs") {
  Files arguments = {"global const uchar* a", "global const uint2* a_spans", "uint a_longest",
                     "global uchar* b", "global uint2* b_spans"};
  const Spec spec = bare_taking(arguments);
  REQUIRE(spec.buffers.size() == 2);
  CHECK(spec.buffers[0].type == "lines");
  CHECK(spec.buffers[1].type == "lines");
  CHECK(spec.parameters.empty());

  arguments.emplace_back("global const int* c");
  CHECK(bare_taking(arguments).find_buffer("c")->role == Role::input);
  const RunOptions own_files{.values = {{"c", "c.npy"}}};
  CHECK(bare_taking(arguments, own_files).find_buffer("c")->role == Role::table);

  arguments.insert(arguments.end(), {"global const uchar* d", "global const uint2* d_spans"});
  CHECK_FAILS(plan_for(std::make_shared<Spec>(bare_taking(arguments, own_files)), {},
                       {{"c", "c.npy"}, {"d", "d.txt"}}),
              "cannot be cut in step");
}

TEST_CASE("a kernel that cannot run bare is told why") {
  const std::vector two = {kernel_from({}, "first"), kernel_from({"constant int* x"}, "second")};
  CHECK(bare_from(two, "second").run.at(0).kernel == "second");
  CHECK_FAILS(bare_from(two), "pick one with --kernel");
  CHECK_FAILS(bare_from(two, "secnd"), "did you mean 'second'?");
  CHECK_FAILS(bare_from({}), "there is no kernel");
  CHECK_FAILS(bare_taking({"global float* x"}), "has no input");
  CHECK_FAILS(bare_taking({"global const float* x", "uint x_count"}), "makes 'x' a table");
  CHECK_FAILS(bare_taking({"local float* t"}), "local pointer");
  CHECK_FAILS(bare_taking({"float2 p"}), "not a single number");
}

}  // namespace
}  // namespace clyoke::job
