#include <random>

#include "job/locate.h"
#include "job_support.h"

namespace clyoke::job {
namespace {

// Files of format 1, which every later release must read.
constexpr const char* stream_file = R"(format = 1
about = "Differences"
require = [{ that = "lag <= 1000000", message = "lag is too large" }]
[params]
lag = { default = 1, min = 1, about = "distance to the predecessor" }
[tune]
GROUP = { values = [64, 128, 256], gpu = 256, cpu = 64 }
[defines]
LAG = "lag"
[buffers]
x = { role = "input", type = "double", halo = ["lag", 0] }
y = { role = "output", type = "double" }
energy = { role = "total", type = "double", combine = "argmax" }
[[run]]
kernel = "difference"
[[run]]
kernel = "sum_squares"
global = ["GROUP"]
local = ["GROUP"]
args = { values = "y", partial = { local_bytes = "8 * GROUP" } }
)";

constexpr const char* resident_file = R"(format = 1
[params]
steps = 100
tolerance = 1e-9
[buffers]
v = { role = "state", type = "float", shape = [4, 8], fill = nan, set = [[[1, 2], 5]], save = true }
v_next = { role = "state", type = "float", shape = ["v_count", "v_width"] }
residual = { role = "state", type = "float", fill = 0 }
[[run]]
kernel = "relax"
global = ["v_width", "v_count"]
args = { p = { fields = [["float", "step / 2"], ["int2", 1, 2]] } }
[loop]
steps = "steps"
swap = [["v", "v_next"]]
reset = ["residual"]
until = "residual < tolerance"
check_every = 16
must_converge = "tolerance > 0"
)";

std::shared_ptr<const Spec> edited(std::string toml, const std::string& from,
                                   const std::string& to) {
  return job_from(toml.replace(toml.find(from), from.size(), to));
}

TEST_CASE("a stream job is read in the order of its file") {
  const auto spec = job_from(stream_file);
  CHECK(spec->is_stream());
  REQUIRE(spec->buffers.size() == 3);
  CHECK(spec->buffers[0].halo.at(0).text() == "lag");
  CHECK(spec->buffers[2].combine == Combine::argmax);
  CHECK(spec->buffers[2].origin == "job.toml:14");
  CHECK(spec->run.at(0).global.at(0).text() == "count");
  CHECK(std::holds_alternative<LocalBytes>(spec->run.at(1).args.at(1).value));
}

TEST_CASE("a resident job is read with its loop") {
  const auto spec = job_from(resident_file);
  CHECK_FALSE(spec->is_stream());
  CHECK(spec->buffers[0].set.at(0).index.size() == 2);
  CHECK(to_text(spec->buffers[0].fill->evaluate({})) == "nan");
  CHECK(spec->buffers[2].shape.at(0).size({}) == 1);
  CHECK(spec->loop->swap.at(0).second == "v_next");
  CHECK(spec->loop->check_every.size({}) == 16);
}

TEST_CASE("a mistake in a job file is reported with its line and remedy") {
  struct Case {
    const char* file;
    std::string from, to, message;
  };
  const std::vector<Case> cases = {
      {stream_file, "format = 1", "format = 2\nnovel = 1", "job.toml:2: this job has format 2"},
      {stream_file, "about =", "abuot =", ":3: unknown key 'abuot'; did you mean 'about'?"},
      {stream_file, "[tune]", "[tune", "job.toml:7: "},
      {stream_file, "\"input\"", "\"inptu\"", ":12: unknown role 'inptu'; did you mean 'input'?"},
      {stream_file, "\"double\"", "\"doubel\"", "did you mean 'double'?"},
      {stream_file, "\"double\"", "\"{lagg}\"", "did you mean 'lag'?"},
      {stream_file, "\"double\"", "\"lines\"", "takes no 'halo'"},
      {stream_file, "\"double\"", "\"struct\"", "needs a 'size'"},
      {stream_file, "\"double\"", "\"graph\"", "cannot have type 'graph'"},
      {stream_file, "halo =", "fill =", "'fill' makes no sense for the input 'x'"},
      {stream_file, "[\"lag\", 0]", "[1]", "'halo' is [records before"},
      {stream_file, "[\"lag\", 0]", "[\"GROUP\", 0]", "differs between devices"},
      {stream_file, "8 * GROUP", "8 * GRUP", ":21: in \"8 * GRUP\": unknown name 'GRUP'; did"},
      {stream_file, "8 * GROUP", "step", "only a resident job"},
      {stream_file, "LAG = \"lag\"", "LAG = \"count\"", "changes during a run"},
      {stream_file, "LAG =", "GROUP =", "defined already"},
      {stream_file, "LAG =", "\"A B\" =", "cannot be a name"},
      {stream_file, "\ny =", "\nlag =", "names both a parameter and a buffer"},
      {stream_file, "\ny =", "\nx_count =", "names both a size of x and a buffer"},
      {stream_file, "\ny =", "\ndevice_units =", "reserved"},
      {stream_file, "gpu = 256", "gpu = 100", "not among the values"},
      {stream_file, "default = 1", "default = \"lag\"", "depend on each other"},
      {stream_file, "local = [\"GROUP\"]", "local = [1, 1]", "as many sizes"},
      {stream_file, "[defines]", "[loop]", "is for resident jobs"},
      {stream_file, "\"input\", type = \"double\", halo = [\"lag\", 0]",
       "\"table\", type = \"int\"", "the output 'y' needs an input"},
      {stream_file, "Differences", std::string(300'000, 'a'), "at most 256 KiB"},
      {resident_file, "\"v_next\"]]", "\"v_nxt\"]]", "did you mean 'v_next'?"},
      {resident_file, "[[\"v\", \"v_next\"]]", "[\"v\", \"v_next\"]", "list of pairs"},
      {resident_file, "global = [\"v_width\", \"v_count\"]", "", "needs a 'global'"},
      {resident_file, "steps = 100", "steps = 100\nstep = 2", "needs another name"},
      {resident_file, "steps = 100", "steps = { default = 'b', choices = ['a'] }", "not among"},
      {resident_file, "100", "\"m == 'tow'\"\nm = { choices = ['one', 'two'] }", "not a choice"},
      {resident_file, "[1, 2], 5", "[1, 2, 3], 5", "one for each dimension"}};
  for (const Case& mistake : cases) {
    CHECK_FAILS(edited(mistake.file, mistake.from, mistake.to), mistake.message);
  }
}

TEST_CASE("a damaged job file is read or refused, and nothing else") {
  std::mt19937 random(1);
  const std::vector<std::string> pieces = {"", "1", "[]", "{}", "\"\"", "[[]]", "true", "-", "\""};
  int refused = 0;
  for (int i = 0; i < 1500; ++i) {
    std::string toml = i % 2 == 0 ? stream_file : resident_file;
    const std::size_t at =
        std::min(toml.find_first_of("=[,", random() % toml.size()) + 1, toml.size());
    toml.replace(at, toml.find_first_of(",]}\n", at) - at, pieces[random() % pieces.size()]);
    refused += test::error_of([&] { plan_for(job_from(toml), {}, {}); }) != "no error" ? 1 : 0;
  }
  CHECK(refused > 500);
  CHECK(refused < 1500);
}

TEST_CASE("a job is found by its folder, its file or its kernel") {
  const test::TempFolder temp;
  const std::string file = temp.write(
      "mine/job.toml",
      "\xEF\xBB\xBF[buffers]\r\nx = {role='input', type='int'}\r\n[[run]]\r\nkernel = 'k'\r\n");
  const std::string kernel = temp.write("mine/only.cl", "");
  CHECK(locate(file).name == "mine");
  CHECK(locate(temp.path() / "mine/").sources == std::vector<std::string>{"only.cl"});
  CHECK(locate(kernel).is_bare);
  CHECK(locate(temp.write("LOUD.CL", "")).is_bare);
  CHECK_FAILS(locate(temp.path()), "there is no job file");
  CHECK_FAILS(locate(temp.write("data.npy", "")), "is not a job");
  CHECK_FAILS(locate(temp.write("wide.toml", std::string("\xFF\xFEx\0", 4))), "UTF-16");
  temp.write("mine/second.cl", "");
  CHECK_FAILS(locate(file), "needs a 'source'");
}

TEST_CASE("every embedded job is valid and found by name") {
  const std::vector<Spec> jobs = embedded_jobs();
  REQUIRE_FALSE(jobs.empty());
  for (const Spec& job : jobs) {
    CHECK(locate(job.name).about == job.about);
    CHECK_FAILS(locate(job.name + "q"), "did you mean '" + job.name + "'?");
    CHECK(job.folder.read(job.folder.list().at(0)).has_value());
  }
}

}  // namespace
}  // namespace clyoke::job
