#include "io/arrow/caller_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>

#include "data/arrow_import.h"
#include "io/file/input_file.h"

namespace clyoke::io {
namespace {

/// A table is often one batch, and what is made of it while importing should stay small.
constexpr std::int64_t rows_at_once = std::int64_t{1} << 17;

template <class Structure>
std::shared_ptr<const Structure> shared_from(Owned<Structure> structure) {
  const auto owner = std::make_shared<Owned<Structure>>(std::move(structure));
  return {owner, owner->get()};
}

void check_stream(Owned<ArrowArrayStream>& stream, int code) {
  if (code == 0) return;
  const char* const cause = stream->get_last_error(stream.get());
  throw Error(ErrorKind::input,
              fmt::format("a table's stream failed: {}",
                          cause != nullptr ? cause : std::generic_category().message(code)));
}

/// Some rows and columns of a struct, which it keeps alive.
ArrowArray part_of(std::shared_ptr<const ArrowArray> whole, std::int64_t first, std::int64_t rows,
                   const std::vector<std::size_t>& columns) {
  struct Held {
    std::shared_ptr<const ArrowArray> whole;
    std::vector<ArrowArray*> children;
  };
  auto held = std::make_unique<Held>(Held{std::move(whole)});
  for (const std::size_t column : columns) held->children.push_back(held->whole->children[column]);
  ArrowArray part = *held->whole;
  part.offset += first;
  part.length = rows;
  part.n_children = std::ssize(columns);
  part.children = held->children.data();
  part.private_data = held.release();
  part.release = [](ArrowArray* self) {
    delete static_cast<Held*>(self->private_data);
    self->release = nullptr;
  };
  return part;
}

class CallerTable final : public TableReader {
 public:
  CallerTable(std::string name, std::shared_ptr<BorrowedBuffer> borrowed)
      : name_(std::move(name)), borrowed_(std::move(borrowed)) {
    if (!batches().schema || !batches().next) refuse_input(name_, "lacks its schema or its rows");
    if (batches().schema->format != std::string_view("+s")) {
      refuse_input(name_, "is one column, and not a table");
    }
    fields_ = import_field(*batches().schema).children;
  }

  const std::vector<Field>& fields() const override { return fields_; }

  void select(const std::vector<std::size_t>& columns) override {
    if (!borrowed_->claim()) refuse_input(name_, "is needed twice, but can be read only once");
    columns_ = columns;
    for (const std::size_t column : columns) selected_.push_back(fields_[column]);
  }

  std::optional<RecordBatch> next() override {
    if (!batch_ || done_ == batch_->length) {
      batch_.reset();
      batch_ = borrowed_->use(batches().next);
      done_ = 0;
      if (!batch_) return std::nullopt;
      if (batch_->n_children != std::ssize(fields_)) {
        refuse_input(name_, "a batch has {} columns, and its schema {}", batch_->n_children,
                     fields_.size());
      }
    }
    const std::int64_t first = std::exchange(done_, std::min(done_ + rows_at_once, batch_->length));
    return import_batch(part_of(batch_, first, done_ - first, columns_), selected_);
  }

  std::string describe_row(std::uint64_t row) const override {
    return fmt::format("{}, row {}", name_, row + 1);
  }

 private:
  const TableBatches& batches() const { return std::get<TableBatches>(borrowed_->input().array); }

  std::string name_;
  std::shared_ptr<BorrowedBuffer> borrowed_;
  std::vector<Field> fields_;
  std::vector<std::size_t> columns_;
  std::vector<Field> selected_;
  std::shared_ptr<const ArrowArray> batch_;
  std::int64_t done_ = 0;
};

}  // namespace

TableBatches batches_of(ArrowArrayStream& stream) {
  const auto own = std::make_shared<Owned<ArrowArrayStream>>(stream);
  if (!*own) throw Error(ErrorKind::input, "a table's stream has been used already");
  Owned<ArrowSchema> schema;
  check_stream(*own, (*own)->get_schema(own->get(), schema.get()));
  return {shared_from(std::move(schema)), [own] {
            Owned<ArrowArray> batch;
            check_stream(*own, (*own)->get_next(own->get(), batch.get()));
            return batch ? shared_from(std::move(batch)) : nullptr;
          }};
}

bool is_caller_table(const std::string& path, const ReadContext& context) {
  const auto found = context.borrowed_buffers.find(path);
  return found != context.borrowed_buffers.end() &&
         std::holds_alternative<TableBatches>(found->second->input().array);
}

std::unique_ptr<TableReader> open_caller_table(const std::string& path,
                                               const ReadContext& context) {
  return std::make_unique<CallerTable>(path, context.borrowed_buffers.at(path));
}

}  // namespace clyoke::io
