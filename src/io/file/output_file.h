#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "clyoke/run_options.h"
#include "data/array.h"
#include "io/file/mapped_writer.h"
#include "io/file/packer.h"
#include "io/file/partial_file.h"

namespace clyoke::io {

/// A file that appears whole or not at all: it is written under another name and renamed by
/// `publish`. Pipes and devices are written in place. Failures are ErrorKind::output, except that a
/// path which cannot be opened is ErrorKind::arguments.
class OutputFile {
 public:
  /// "-" and /dev/stdout stand for the descriptor `standard_output`, which stays the caller's.
  OutputFile(const std::string& path, int standard_output,
             std::shared_ptr<const Interrupt> interrupt);
  /// Hands what is written to the library's caller.
  explicit OutputFile(Receiver receiver);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::string& name() const { return name_; }
  /// Whether `overwrite_start` will work.
  bool can_overwrite() const { return partial_ != nullptr; }
  /// Null if it is written in place.
  PartialFile* partial() const { return partial_.get(); }
  /// Negative if there is none.
  int descriptor() const { return file_.get(); }
  std::uint64_t size() const { return written_; }
  /// Keeps that many of the bytes that a stopped run left in the partial file.
  void go_on_from(std::uint64_t size);

  /// Compresses all that is written from now on. Until `flush`, `size` leaves some of it out.
  void pack(Packing packing, std::size_t threads);
  bool is_packed() const { return packer_ != nullptr; }
  /// Returns when the file holds all that it has been given.
  void flush();
  /// Says how large it will be, which lets it be written on that many threads.
  void expect(std::uint64_t final_size, std::size_t threads);
  /// Fills `into` with what the partial file holds.
  void read_back(std::uint64_t offset, std::span<std::byte> into) const;

  /// The calling thread must have called `block_write_signals`, or a closed pipe ends the process.
  void write(std::span<const std::byte> bytes);
  /// The same, but it may keep the bytes and write them later. A failure then shows in a later
  /// call.
  void write(const Bytes& bytes);
  void overwrite_start(std::span<const std::byte> bytes);
  void close();
  /// Gives the closed file its name.
  void publish();
  /// Writes `text` as the whole file, and publishes it.
  void save(std::string_view text);

 private:
  void open_standard_output(int descriptor);
  void open_in_place(const std::string& path);
  void open_partial(std::filesystem::path target);
  void append(std::span<const std::byte> bytes);
  void put(std::span<const std::byte> bytes);
  void check(int error_number) const;
  [[noreturn]] void fail(int error_number) const;

  std::string name_;
  std::shared_ptr<const Interrupt> interrupt_;
  Descriptor file_;
  Receiver receiver_;
  std::uint64_t written_ = 0;
  std::unique_ptr<PartialFile> partial_;
  std::unique_ptr<Packer> packer_;
  std::unique_ptr<MappedWriter> mapped_;
};

/// Whether `path` is "-", a pipe, a terminal or other device, or stands for an open descriptor.
bool is_written_in_place(const std::string& path);

/// Blocks SIGPIPE and SIGXFSZ in the calling thread, so that they show as errors of the write.
void block_write_signals();

}  // namespace clyoke::io
