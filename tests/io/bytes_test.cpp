#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>

#include "io/file/input_file.h"
#include "io/reading.h"
#include "io/store/spool.h"

namespace clyoke::io {

using test::read_context;
using test::read_range;
using test::read_to_end;

TEST_CASE("bytes of files and pipes follow each other unchanged") {
  const test::TempFolder folder;
  const std::string packed = test::pack("text", ".gz");
  std::vector<std::string> paths = {folder.write("a", "\xef\xbb\xbf!"), folder.write("b", ""),
                                    folder.write("c.gz", packed)};
  const auto store = open_bytes(paths, read_context());
  CHECK(store->extent().complete);
  CHECK(read_to_end(*store) == "\xef\xbb\xbf!" + packed);

  const test::InputPipe pipe("piped");
  paths.push_back(pipe.path());
  CHECK(read_to_end(*open_bytes(paths, read_context())) == "\xef\xbb\xbf!" + packed + "piped");
  CHECK(read_to_end(*open_bytes({"/proc/self/status"}, read_context())).starts_with("Name:"));
}

TEST_CASE("files that cannot be read are refused before any work") {
  const test::TempFolder folder;
  const test::InputPipe silent;
  CHECK_REFUSED(open_bytes({silent.path(), folder.path() / "gone"}, read_context()),
                "gone: No such");
  CHECK_REFUSED(open_bytes({folder.path()}, read_context()), "is a folder");
  CHECK_REFUSED(read_all(*open_bytes({"/dev/zero"}, read_context()), "z", 99, read_context()),
                "z: holds more than the limit of 99 bytes");
}

TEST_CASE("an inherited file is read from its current offset") {
  const test::TempFolder folder;
  const Descriptor file(open(folder.write("a", "0123456789").c_str(), O_RDONLY));
  lseek(file.get(), 4, SEEK_SET);
  const std::string path = "/dev/fd/" + std::to_string(file.get());
  CHECK(read_to_end(*open_bytes({path, path}, read_context())) == "456789");
}

TEST_CASE("a path is an ordinary one, a redirected file or a pipe") {
  const test::TempFolder folder;
  const std::string path = folder.write("a", "x");
  const Descriptor file(open(path.c_str(), O_RDONLY));
  CHECK(kind_of_input(path) == PathKind::ordinary);
  CHECK(kind_of_input("1,2,3") == PathKind::ordinary);
  CHECK(kind_of_input("/dev/fd/" + std::to_string(file.get())) == PathKind::redirected);
  CHECK(kind_of_input("/proc/self/fd/" + std::to_string(file.get())) == PathKind::redirected);
  CHECK(kind_of_input(test::InputPipe().path()) == PathKind::pipe);
  CHECK(kind_of_input("/dev/zero") == PathKind::pipe);
  CHECK(kind_of_input("-") == kind_of_input("/dev/stdin"));
  CHECK(kind_of_input("-") != PathKind::ordinary);
}

TEST_CASE("ten thousand files need few descriptors") {
  const test::TempFolder folder;
  const std::vector<std::string> paths(10'000, folder.write("a", "x"));
  rlimit usual = {};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few = {64, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  CHECK(read_to_end(*open_bytes(paths, read_context())) == std::string(10'000, 'x'));
  setrlimit(RLIMIT_NOFILE, &usual);
}

TEST_CASE("a file over 4 GiB is read and mapped, until it shrinks") {
  const test::TempFolder folder;
  const std::string path = folder.write("big", "");
  constexpr std::uint64_t far = (std::uint64_t{5} << 30) + 3;
  std::filesystem::resize_file(path, far);
  std::ofstream(path, std::ios::app) << "mark" << std::string(1 << 17, '.');

  const auto store = open_bytes({folder.write("first", "12"), path}, read_context());
  CHECK(read_range(*store, far + 2, 4) == "mark");
  CHECK(store->file_offset(far + 2) == far);
  const auto mapped = store->map(far + 2, 4);
  REQUIRE(mapped);
  CHECK(std::string(reinterpret_cast<const char*>(mapped.get()), 4) == "mark");
  CHECK_FALSE(store->map(1, 4));
  CHECK_FALSE(store->map(store->extent().ready - 8, 4));

  std::filesystem::resize_file(path, 10);
  CHECK_REFUSED(read_range(*store, far, 4), "big: the file shrank");
  CHECK_REFUSED(store->map(far, 4), "big: the file shrank");
}

TEST_CASE("the spool's window is bounded, slides on release and widens on demand") {
  const auto store = open_bytes({"/dev/zero"}, read_context());
  const auto fill = [&] {
    store->wait_beyond(UINT64_MAX);
    REQUIRE(store->extent().full);
    return store->extent().ready;
  };
  constexpr std::uint64_t step = 4 << 20;
  CHECK(fill() == Spool::window_bytes);
  store->release_before(step);
  CHECK(fill() == Spool::window_bytes + step);
  CHECK_REFUSED(read_range(*store, step - 1, 1), "outside");
  CHECK(read_range(*store, step, 1) == std::string(1, '\0'));
  store->demand(Spool::window_bytes + 2 * step);
  CHECK(fill() == Spool::window_bytes + 2 * step);
}

TEST_CASE("a FIFO is awaited until its writer comes, an interrupt, or the store's end") {
  const test::TempFolder folder;
  const std::string path = folder.path() / "fifo";
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  CHECK_FALSE(open_bytes({path}, read_context())->extent().complete);

  const ReadContext context = read_context();
  const auto interrupted = open_bytes({path}, context);
  context.interrupt->raise();
  CHECK_REFUSED(read_to_end(*interrupted), "cancelled");

  const auto store = open_bytes({path}, read_context());
  std::ofstream(path) << "late";
  CHECK(read_to_end(*store) == "late");
}

}  // namespace clyoke::io
