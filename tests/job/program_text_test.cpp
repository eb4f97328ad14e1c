#include "job/program_text.h"

#include <cstdlib>

#include "compiler/compiler.h"
#include "job/locate.h"
#include "job_support.h"

namespace clyoke::job {
namespace {

/// What the system's C preprocessor makes of `text`, with single spaces between its tokens.
std::string preprocessed(const std::string& text) {
  const test::TempFolder temp;
  const std::string file = temp.write("program.c", text);
  // NOLINTNEXTLINE(bugprone-command-processor): the path is the test's own
  REQUIRE(std::system(("cpp -P -undef -nostdinc '" + file + "' '" + file + ".i'").c_str()) == 0);
  std::istringstream words(temp.read("program.c.i"));
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

class FolderHost : public compiler::Host {
 public:
  explicit FolderHost(Folder folder) : folder_(std::move(folder)) {}
  std::optional<compiler::SourceFile> read(const compiler::FileName& name) override {
    return folder_.include(name);
  }
  compiler::Macros ask_driver(const std::vector<std::string>& /*names*/) override { return {}; }

 private:
  Folder folder_;
};

std::string text_of_kernel(const std::string& path, const RunOptions& options = {}) {
  Spec outline = locate(path);
  apply_source_options(outline, options);
  FolderHost host(outline.folder);
  return compiler::analyse(program_source(outline, {}), host)->text;
}

std::string text_of_job(const std::string& path, const NamedValues& values = {}) {
  const Plan plan = plan_for(std::make_shared<Spec>(locate(path)), {}, values);
  Scope scope(&plan.parameters);
  set_tuning(plan, {}, scope);
  FolderHost host(plan.spec->folder);
  return compiler::analyse(program_source(plan, {}, scope), host)->text;
}

TEST_CASE("definitions reach the compiler as values") {
  const test::TempFolder temp;
  temp.write("job.toml", R"(source = ["models/{model}.cl", "main.cl"]
    params = { dt = 0.1, n = -3, seed = 0, model = { default = "a", choices = ["a", "b c"] } }
    tune.GROUP = { values = [8, 16], gpu = 16 }
    defines = { DT = "dt", N = "n", SEED = "seed", THIRD = "1 / 3", MODEL = "model" }
    run = [{ kernel = "k", global = 1 }])");
  temp.write("models/a.cl", "model_a");
  temp.write("main.cl", "CLYOKE_GPU CLYOKE_CPU GROUP DT N SEED THIRD MODEL");
  CHECK(preprocessed(text_of_job(temp.path(), {{"dt", "2"}, {"seed", "0x8000000000000000"}})) ==
        "model_a 1 CLYOKE_CPU 16 2.0 (-3) 9223372036854775808UL 0.3333333333333333 a");
  CHECK_FAILS(text_of_job(temp.path(), {{"model", "b c"}}), "not a plain identifier");
  std::filesystem::remove(temp.path() / "main.cl");
  CHECK_FAILS(text_of_job(temp.path()), "job.toml:1: there is no source file");
}

TEST_CASE("a whole value is defined as the kind that its parameter's default has") {
  const test::TempFolder temp;
  temp.write("job.toml", R"(
    params = { e = "d", sigma = 1.5, n = 8, d = "sigma / 2", k = "2 * n", h = "1 / 8", q = "n / 3" }
    defines = { V = "sigma * sigma", N = "n / 4", E = "e", K = "k + 1", H = "h", Q = "q" }
    run = [{ kernel = "k", global = 1 }])");
  temp.write("main.cl", "V N E K H Q");
  NamedValues values = {{"sigma", "2"}, {"n", "1e2"}, {"k", "1e3"}, {"h", "1"}, {"q", "3"}};
  CHECK(preprocessed(text_of_job(temp.path(), values)) == "4.0 25 1.0 1001 1.0 3");
  values.emplace_back("d", "5");
  CHECK(preprocessed(text_of_job(temp.path(), values)) == "4.0 25 5.0 1001 1.0 3");
}

TEST_CASE("includes expand as the preprocessor would, on the user's own lines") {
  const test::TempFolder temp;
  temp.write("sub/once.h", "#pragma once\n#include \"guarded.h\"\nonce __LINE__");
  temp.write("sub/guarded.h",
             "#ifndef G\n#define G\n#include \"once.h\"\nguarded __LINE__\n#endif");
  temp.write("never.h", "never");
  const std::string main = temp.write("main.cl",
                                      "\xEF\xBB\xBF#if 0\r\n"
                                      "#include \"sub/once.h\"\r\n"
                                      "#else /* a comment\r\n"
                                      "#include \"never.h\"\r\n"
                                      "*/\r\n"
                                      "six __LINE__\r\n"
                                      "#endif\r\n"
                                      "// #include \"never.h\" \\\r\n"
                                      "#include \"never.h\"\r\n"
                                      "\"/*\" __LINE__\r\n"
                                      " # include <sub/once.h> /* goes\r\n"
                                      "on */\r\n"
                                      "#include \"sub/../sub/once.h\" // again\r\n"
                                      "last __LINE__ __FILE__");
  CHECK(preprocessed(text_of_kernel(main)) ==
        "six 6 \"/*\" 10 guarded 4 once 3 last 14 \"" + main + "\"");
}

TEST_CASE("a file's name stays text") {
  const test::TempFolder temp;
  const std::string main = temp.write("a\"b\\{c}\n#error.cl", "__FILE__");
  CHECK(preprocessed(text_of_kernel(main)) ==
        "\"" + temp.path().string() + R"(/a\"b\\{c}\n#error.cl")");
}

TEST_CASE("clyoke's headers are embedded, and a missing one is refused") {
  const test::TempFolder temp;
  const std::string main = temp.write("k.cl", "#include <clyoke/text.h>\n#include <other.h>\n");
  CHECK_FAILS(text_of_kernel(main), "k.cl:2:10: error: 'other.h' file not found; put it beside");
  temp.write("far away/other.h", "#pragma once\nother");
  const std::string text = text_of_kernel(main, {.include_folders = {temp.path() / "far away"}});
  CHECK(text.find("#line 1 \"cl_kernels/include/clyoke/text.h\"") != std::string::npos);
  CHECK(preprocessed(text).ends_with(" other"));
}

TEST_CASE("a user's definition stays within itself") {
  const test::TempFolder temp;
  const std::string main = temp.write("k.cl", "A B F(2) C");
  CHECK(preprocessed(text_of_kernel(
            main, {.defines = {"A", "B=\"x = y\"", "F(a)=a + a", "C=\\"}})) == "1 \"x = y\" 2 + 2");
  CHECK_FAILS(text_of_kernel(main, {.defines = {"A=/*", "B=*/"}}), "<-D A>:2");
  CHECK_FAILS(text_of_kernel(main, {.defines = {"A=1\n#error"}}), "on one line");
  CHECK_FAILS(text_of_kernel(main, {.defines = {"-cl-fast-relaxed-math"}}), "-D takes NAME");
}

TEST_CASE("includes that multiply are refused") {
  const test::TempFolder temp;
  for (int i = 0; i < 40; ++i) {
    const std::string next = "#include \"" + std::to_string(i + 1) + ".cl\"\n";
    temp.write(std::to_string(i) + ".cl", next + next);
  }
  temp.write("40.cl", "");
  CHECK_FAILS(text_of_kernel(temp.path() / "0.cl"), "at most");
}

}  // namespace
TEST_CASE("jobs have the same hash exactly when they have read the same files") {
  const test::TempFolder folder;
  const std::string path = folder.write("job.toml", R"(source = "{kind}.cl"
      params.kind = { choices = ["a", "b"], default = "a" }
      buffers.x = { role = "input", type = "int" }
      buffers.y = { role = "output", type = "int" }
      run = [{ kernel = "k", global = ["count"] }])");
  folder.write("a.cl", "#include \"part.h\"\n");
  folder.write("part.h", "one");
  const Spec first = locate(path);
  const Hash before = first.hash();
  CHECK((locate(path).hash() == before));
  folder.write("part.h", "two");
  CHECK((first.hash() == before));
  CHECK((locate(path).hash() != before));

  folder.write("b.cl", "late");
  first.folder.read("b.cl");
  CHECK((first.hash() != before));

  CHECK((job_from_text("one", {}).hash() == job_from_text("one", {}).hash()));
  CHECK((job_from_text("one", {}).hash() != job_from_text("two", {}).hash()));
}

}  // namespace clyoke::job
