#include "io/lines/lines.h"

#include <algorithm>
#include <filesystem>
#include <random>

#include "io/lines/line_block.h"
#include "io/reading.h"

namespace clyoke::io {
namespace {

using namespace std::string_literals;
using test::read_context;

std::string text_of(const std::vector<std::string>& paths) {
  return test::read_to_end(LineInput(paths, read_context()).store());
}

}  // namespace

TEST_CASE("every file's lines end with a line feed and start without a byte-order mark") {
  const test::TempFolder folder;
  std::vector<std::string> paths = {folder.write("a", "\xef\xbb\xbfone\r\n\nt\0o"s),
                                    folder.write("empty", ""), folder.write("mark", "\xef\xbb\xbf"),
                                    folder.write("b", "begin 644 x\n")};
  std::string expected = "one\r\n\nt\0o\nbegin 644 x\n"s;
  SUBCASE("in place") {}
  SUBCASE("spooled") {
    paths.push_back(folder.write("c", test::pack("\xef\xbb\xbflast", ".gz")));
    expected += "last\n";
  }
  const LineInput input(paths, read_context());
  CHECK(test::read_to_end(input.store()) == expected);
  const std::vector<FileStart> starts = input.files_starting_in(1, 22);
  REQUIRE(starts.size() == 1);
  CHECK(starts[0].offset == 10);
  CHECK(starts[0].name == paths[3]);
}

TEST_CASE("archives are unpacked by content, and refused if cut off at any byte") {
  const test::TempFolder folder;
  std::string text;
  for (int i = 0; i < 30; ++i) text += "line " + std::to_string(i * i) + "\n";
  for (const std::string extension : {".gz", ".zst", ".xz"}) {
    const std::string packed = test::pack(text, extension);
    const std::string with_empty_member = packed + test::pack("", extension);
    CHECK(text_of({test::InputPipe(with_empty_member + packed).path()}) == text + text);
    for (std::size_t size = 0; size < 2 * packed.size(); ++size) {
      if (size == packed.size()) continue;
      CHECK_REFUSED(text_of({folder.write("a" + extension, (packed + packed).substr(0, size))}),
                    "archive is cut off");
    }
    CHECK_REFUSED(text_of({folder.write("a", packed + "some other data\n")}), "is corrupt");
    const std::string large(5 << 20, '\n');
    CHECK((text_of({folder.write("a", test::pack(large, extension))}) == large));
  }
  std::string damaged = test::pack(text, ".gz");
  damaged[damaged.size() - 6] ^= 1;
  CHECK_REFUSED(text_of({folder.write("crc", damaged)}), "crc: the gzip archive is corrupt");
}

TEST_CASE("a slow pipe's lines are ready as they arrive") {
  test::InputPipe pipe;
  const LineInput input({pipe.path()}, read_context());
  SUBCASE("plain") {
    pipe.send("(\nunfinished");
  }
  SUBCASE("packed") {
    const std::string packed = test::pack("(\nunfinished", ".gz");
    pipe.send(packed.substr(0, packed.size() - 8));
  }
  input.store().wait_beyond(0);
  CHECK(input.store().extent().ready == 2);
  input.store().release_before(2);
  CHECK(test::read_range(input.store(), 1, 1) == "\n");
}

TEST_CASE("other encodings and overlong lines are refused by name") {
  const test::TempFolder folder;
  CHECK_REFUSED(text_of({folder.write("a", "\xff\xfeh\0"s)}), "a: the text is UTF-16");
  CHECK_REFUSED(text_of({folder.write("a", "\0h\0i\0!\0\n"s)}), "UTF-16BE");
  CHECK_REFUSED(text_of({test::InputPipe("\xff\xfe\0\0h\0\0\0"s).path()}), "UTF-32");
  CHECK_REFUSED(text_of({folder.write("a", "1\r2\r3")}), "a: its lines end with CR alone");
  CHECK_REFUSED(text_of({test::InputPipe("1\r2\r3").path()}), "CR alone");
  CHECK(text_of({folder.write("a", "1\r2\r3\n4")}) == "1\r2\r3\n4\n");
  CHECK_REFUSED(text_of({"/dev/zero"}), "/dev/zero: a line is longer than the limit of 64 MiB");

  const std::string path = folder.write("endless", "");
  std::filesystem::resize_file(path, 2 * longest_line_bytes);
  const LineInput input({folder.write("first", "ok\n"), path}, read_context());
  CHECK(input.next_line_start(5, 1000) == 1000);
  CHECK_REFUSED(input.next_line_start(5, 2 * longest_line_bytes), "endless: a line is longer");
}

TEST_CASE("line starts and spans match a plain scan") {
  const test::TempFolder folder;
  std::mt19937 random(1);
  for (const std::size_t longest : {0, 20, 3000, 700'000}) {
    // The first line's CRLF straddles two of the pieces that are searched in parallel.
    std::string text = std::string((256 << 10) - 1, 'x') + "\r\n";
    std::vector<std::uint64_t> starts = {0, text.size()};
    std::vector<std::uint32_t> lengths = {(256 << 10) - 1};
    while (text.size() < 600'000 + 3 * longest) {
      lengths.push_back(static_cast<std::uint32_t>(random() % (longest + 1)));
      text.append(lengths.back(), '\x8a').append(random() % 2 == 0 ? "\n" : "\r\n");
      starts.push_back(text.size());
    }
    const ReadContext context = read_context();
    const std::string path = folder.write("log", text);
    const LineInput input({path}, context);
    std::vector<std::byte> bytes(text.size());
    const LineBlock block(input.store(), 0, bytes, *context.pool);
    REQUIRE(block.count() == lengths.size());
    CHECK(read_lines(path, context).longest == std::ranges::max(lengths));

    for (const std::size_t lines : {std::size_t{0}, lengths.size() / 2, lengths.size()}) {
      std::vector<LineSpan> spans(lines);
      block.write_spans(spans);
      CHECK(std::ranges::equal(spans, std::span(starts).first(lines), {}, &LineSpan::start));
      CHECK(std::ranges::equal(spans, std::span(lengths).first(lines), {}, &LineSpan::length));
      CHECK(block.bytes_in_first(lines) == starts[lines]);
    }
    for (int trial = 0; trial < 100; ++trial) {
      const std::uint64_t offset = random() % text.size();
      const std::uint64_t limit = offset + random() % (text.size() - offset + 1);
      CHECK(input.next_line_start(offset, limit) ==
            std::min(*std::ranges::lower_bound(starts, offset), limit));
    }
  }
}

}  // namespace clyoke::io
