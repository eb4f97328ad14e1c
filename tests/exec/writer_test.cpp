#include "exec/stream/writer.h"

#include <fmt/core.h>

#include <random>

#include "job/job_support.h"

namespace clyoke::exec {
namespace {

constexpr const char* measuring_job = R"(
source = 'k.cl'
[buffers.x]
role = 'input'
type = 'lines'
[buffers.size]
role = 'output'
type = 'uint'
[buffers.echo]
role = 'output'
type = 'lines'
[buffers.most]
role = 'total'
type = 'uint'
combine = 'argmax'
[[run]]
kernel = 'k'
)";

std::shared_ptr<const job::Spec> job_in(const test::TempFolder& folder) {
  folder.write("k.cl", "// Only its checksum is used.");
  return std::make_shared<job::Spec>(
      job::parse_job_file(measuring_job, job::Folder::on_disk(folder.path()), "job.toml", "demo"));
}

/// A run of that job over real files, in which the host plays the device.
class HostRun {
 public:
  HostRun(const test::TempFolder& folder, RunOptions options)
      : plan_(job::make_plan(job_in(folder), std::move(options))),
        source_(open_source(plan_, context_)),
        writer_(plan_, *source_, describe_results(plan_, source_->file_shape), context_, monitor_),
        position_(writer_.start().units) {}

  Writer& writer() { return writer_; }
  bool has_more() const { return position_ < source_->extent().ready; }

  /// The next so many bytes, with their results.
  Chunk next(std::uint64_t bytes) {
    const Range range{position_, std::min(position_ + bytes, source_->extent().ready)};
    position_ = range.end;
    Chunk chunk =
        source_->load(range, {device::allocate_pages, [](const ChunkSize&) { return true; }});
    if (chunk.size.count == 0) return chunk;
    const Column& lines = chunk.inputs.columns[column_of(part("x"))];
    std::vector<std::uint32_t> sizes;
    for (const LineSpan span : lines.spans.view<LineSpan>()) sizes.push_back(span.length);
    const auto at = static_cast<std::uint32_t>(std::ranges::max_element(sizes) - sizes.begin());
    chunk.results = empty_batch(chunk.size.count, plan_.buffers.size());
    chunk.results.columns[column_of(part("echo"))] = lines;
    memory_of(chunk.results, part("size")) = Bytes::owning(sizes);
    memory_of(chunk.results, part("most")) = Bytes::owning(std::vector{sizes[at]});
    memory_of(chunk.results, part("most", job::Part::at)) = Bytes::owning(std::vector{at});
    if (!writer_.reads_inputs()) chunk.inputs = {};
    return chunk;
  }

  job::BufferPart part(std::string_view buffer, job::Part which = job::Part::data) const {
    return {plan_.find_buffer(buffer).value(), which};
  }

 private:
  Monitor monitor_{"demo", {}, false};
  io::ReadContext context_{.pool = std::make_shared<ThreadPool>(2),
                           .interrupt = monitor_.interrupt()};
  job::Plan plan_;
  std::shared_ptr<Source> source_;
  Writer writer_;
  std::uint64_t position_;
};

/// Three files of random lines, one perhaps empty, and what a plain loop makes of them.
struct RandomLines {
  RandomLines(const test::TempFolder& folder, std::mt19937& random) {
    std::size_t longest = 0;
    std::size_t record = 0;
    for (const std::string name : {"a.log", "b.log", "c.log"}) {
      const std::string path = folder.path() / name;
      const std::size_t count = name == "b.log" ? random() % 3 : 5 + random() % 20;
      std::string all;
      for (std::size_t line = 1; line <= count; ++line, ++record) {
        const std::string text(1 + random() % 12, static_cast<char>('a' + record % 26));
        all += text + '\n';
        rows += fmt::format("{}\t{}\t{}\t{}\t{}\n", path, line, text.size(), text, text);
        if (text.size() <= longest) continue;
        longest = text.size();
        winner = fmt::format("{}\t{}\t{}\t{}\t{}\n", longest, record, path, line, text);
      }
      files.push_back(folder.write(name, all));
    }
  }

  std::vector<std::string> files;
  std::string rows;
  std::string winner;
};

TEST_CASE("rows and winners do not depend on the cuts, or on where a run was stopped") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const test::TempFolder folder;
    const RandomLines lines(folder, random);
    const bool shows_rows = seed % 2 == 0;
    RunOptions options{.files = lines.files, .outputs = {{"", folder.path() / "out.tsv"}}};
    options.columns = {"most", "most_at", "file", "line", "text"};
    if (shows_rows) options.columns = {"file", "line", "size", "echo", "text"};
    options.checkpoint_every = 0;
    {
      HostRun stopped(folder, options);
      for (auto left = 1 + random() % 5; left > 0 && stopped.has_more(); --left) {
        stopped.writer().commit(stopped.next(1 + random() % 60));
      }
    }
    CHECK(!std::filesystem::exists(folder.path() / "out.tsv"));
    options.resume = true;
    HostRun run(folder, options);
    CHECK(run.writer().start().records > 0);
    while (run.has_more()) run.writer().commit(run.next(1 + random() % 60));
    run.writer().finish();
    CHECK(folder.read("out.tsv") == (shows_rows ? lines.rows : lines.winner));
  }
}

TEST_CASE("inputs are kept only if an origin is shown or tested") {
  const test::TempFolder folder;
  RunOptions options{.files = {folder.write("in.log", "a\nbbb\ncc\n")},
                     .outputs = {{"size", folder.path() / "out.tsv"}}};
  CHECK(!HostRun(folder, options).writer().reads_inputs());
  options.where = "line > 1";
  HostRun run(folder, options);
  CHECK(run.writer().reads_inputs());
  run.writer().commit(run.next(100));
  run.writer().finish();
  CHECK(folder.read("out.tsv") == "3\n2\n");
}

TEST_CASE("a line outside its output is refused, by its record in the whole input") {
  const test::TempFolder folder;
  HostRun run(folder, {.files = {folder.write("in.log", "a\nb\nc\nd\n")},
                       .outputs = {{"echo", folder.path() / "out.txt"}}});
  run.writer().commit(run.next(4));
  Chunk chunk = run.next(4);
  memory_of(chunk.results, run.part("echo", job::Part::spans)) =
      Bytes::owning(std::vector<LineSpan>{{0, 4}, {0xffffffff, 2}});
  CHECK_FAILS(run.writer().commit(chunk), "for record 3, the kernel put a line of 2 bytes");
}

}  // namespace
}  // namespace clyoke::exec
