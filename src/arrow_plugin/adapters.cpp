#include "arrow_plugin/adapters.h"

#include <arrow/buffer.h>
#include <arrow/c/bridge.h>

#include <algorithm>
#include <span>
#include <utility>

#include "arrow_plugin/call.h"

#ifdef __clang__
// Some functions override only in later versions of Arrow.
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif

namespace clyoke::io::plugin {
namespace {

using BufferResult = arrow::Result<std::shared_ptr<arrow::Buffer>>;

std::span<std::byte> span_of(void* memory, std::int64_t size) {
  return {static_cast<std::byte*>(memory), static_cast<std::size_t>(size)};
}

class FileAdapter final : public arrow::io::RandomAccessFile {
 public:
  explicit FileAdapter(File file) : file_(std::move(file)) {}

  arrow::Result<std::int64_t> ReadAt(std::int64_t offset, std::int64_t size, void* into) override {
    size = within(offset, size);
    ARROW_RETURN_NOT_OK(Call::back([&] { file_.read(offset, span_of(into, size)); }));
    return size;
  }
  BufferResult ReadAt(std::int64_t offset, std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateBuffer(within(offset, size), bounded_pool()));
    ARROW_RETURN_NOT_OK(ReadAt(offset, size, buffer->mutable_data()));
    return buffer;
  }
  // NOLINTNEXTLINE(modernize-use-override): only later versions of Arrow have it.
  arrow::Result<std::int64_t> ReadAt(std::int64_t offset, std::int64_t size, bool may_be_short,
                                     void* into) {
    ARROW_RETURN_NOT_OK(check_range(offset, size, may_be_short));
    return ReadAt(offset, size, into);
  }
  // NOLINTNEXTLINE(modernize-use-override)
  BufferResult ReadAt(std::int64_t offset, std::int64_t size, bool may_be_short) {
    ARROW_RETURN_NOT_OK(check_range(offset, size, may_be_short));
    return ReadAt(offset, size);
  }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
    return ReadAt(advance(size), size, into);
  }
  BufferResult Read(std::int64_t size) override { return ReadAt(advance(size), size); }
  arrow::Result<std::int64_t> GetSize() override { return static_cast<std::int64_t>(file_.size); }
  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::int64_t within(std::int64_t offset, std::int64_t size) const {
    if (offset < 0 || size < 0) return 0;
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(file_.size) - offset, 0, size);
  }
  arrow::Status check_range(std::int64_t offset, std::int64_t size, bool may_be_short) const {
    if (may_be_short || within(offset, size) == size) return arrow::Status::OK();
    return arrow::Status::IOError("it refers to bytes beyond its end");
  }
  std::int64_t advance(std::int64_t size) {
    return std::exchange(position_, position_ + within(position_, size));
  }

  File file_;
  std::int64_t position_ = 0;
};

class PipeAdapter final : public arrow::io::InputStream {
 public:
  explicit PipeAdapter(Pipe pipe) : pipe_(std::move(pipe)) {}

  arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
    for (std::span<std::byte> rest = span_of(into, size); !rest.empty();) {
      std::size_t got = 0;
      ARROW_RETURN_NOT_OK(Call::back([&] { got = pipe_.read_some(rest); }));
      if (got == 0) return arrow::Status::IOError("it ends before the mark of a stream's end");
      rest = rest.subspan(got);
    }
    position_ += size;
    return size;
  }
  /// The size is only a claim, so memory is taken as the bytes arrive.
  BufferResult Read(std::int64_t size) override {
    constexpr std::int64_t first_step = std::int64_t{64} << 20;
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(0));
    for (std::int64_t done = 0; done < size; done = buffer->size()) {
      ARROW_RETURN_NOT_OK(buffer->Resize(std::min(size, std::max(first_step, 2 * done))));
      ARROW_RETURN_NOT_OK(Read(buffer->size() - done, buffer->mutable_data() + done));
    }
    return buffer;
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  Pipe pipe_;
  std::int64_t position_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> as_arrow(File file) {
  return std::make_shared<FileAdapter>(std::move(file));
}

std::shared_ptr<arrow::io::InputStream> as_arrow(Pipe pipe) {
  return std::make_shared<PipeAdapter>(std::move(pipe));
}

arrow::Status DrainStream::Write(const void* bytes, std::int64_t size) {
  const std::int64_t muted = std::clamp<std::int64_t>(muted_until_ - position_, 0, size);
  position_ += size;
  if (muted == size) return arrow::Status::OK();
  const std::span all(static_cast<const std::byte*>(bytes), static_cast<std::size_t>(size));
  return Call::back([&] { drain_.write(all.subspan(muted)); });
}

Owned<ArrowSchema> exported(const arrow::Schema& schema) {
  Owned<ArrowSchema> result;
  check(arrow::ExportSchema(schema, result.get()));
  return result;
}

Owned<ArrowArray> exported(const arrow::RecordBatch& batch) {
  Owned<ArrowArray> result;
  check(arrow::ExportRecordBatch(batch, result.get()));
  return result;
}

arrow::RecordBatchVector imported(Batches batches, const std::shared_ptr<arrow::Schema>& schema) {
  arrow::RecordBatchVector all;
  for (Owned<ArrowArray>& batch : batches) {
    all.push_back(check(arrow::ImportRecordBatch(batch.get(), schema)));
  }
  return all;
}

}  // namespace clyoke::io::plugin
