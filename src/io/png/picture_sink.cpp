#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <fmt/core.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "clyoke/error.h"
#include "io/png/slice.h"
#include "io/sink.h"

namespace clyoke::io {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr std::uint64_t most_pixels = std::uint64_t{1} << 27;
constexpr std::uint64_t least_side = 512;

Colour heat(double level) {
  constexpr std::array<Colour, 5> ramp = {
      {{8, 6, 28}, {84, 22, 108}, {196, 52, 72}, {248, 148, 32}, {252, 248, 184}}};
  const double position = level * (ramp.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), ramp.size() - 2);
  Colour colour{};
  for (std::size_t channel = 0; channel < colour.size(); ++channel) {
    colour[channel] = static_cast<std::uint8_t>(std::lround(std::lerp(
        ramp[below][channel], ramp[below + 1][channel], position - static_cast<double>(below))));
  }
  return colour;
}

class PictureSink : public Sink {
 public:
  PictureSink(OutputFile& file, std::size_t index, const Slice& slice)
      : file_(file), index_(index), slice_(slice), width_(slice.columns.size) {}

  void write(const RecordBatch& batch) override {
    const Column& column = batch.columns[index_];
    visit_scalar(column.type, [&](auto zero) {
      const auto cells = column.values.view<decltype(zero)>();
      const std::uint64_t first = std::exchange(seen_, seen_ + cells.size());
      while (values_.size() < slice_.cells() && slice_.index_of(values_.size()) < seen_) {
        values_.push_back(static_cast<double>(cells[slice_.index_of(values_.size()) - first]));
      }
    });
  }

  void finish() override {
    const std::vector<Colour> cells = colours();
    const std::uint64_t height = cells.size() / width_;
    const std::uint64_t scale = std::max(least_side / std::max(width_, height), 1UL);
    std::vector<Colour> pixels;
    pixels.reserve(cells.size() * scale * scale);
    for (std::uint64_t y = 0; y < height * scale; ++y) {
      for (const Colour& cell : std::span(cells).subspan(y / scale * width_, width_)) {
        pixels.insert(pixels.end(), scale, cell);
      }
    }
    std::string png;
    const auto append = [](void* to, void* bytes, int size) {
      static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size);
    };
    if (stbi_write_png_to_func(append, &png, static_cast<int>(width_ * scale),
                               static_cast<int>(height * scale), sizeof(Colour), pixels.data(),
                               0) == 0) {
      throw std::bad_alloc();
    }
    file_.write(std::as_bytes(std::span(png)));
  }

 private:
  std::vector<Colour> colours() const {
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    for (const double value : values_) {
      if (!std::isfinite(value)) continue;
      least = std::min(least, value);
      greatest = std::max(greatest, value);
    }
    // Halves, so that the span of any two doubles is finite.
    const double span = greatest / 2 - least / 2;
    std::vector<Colour> cells;
    cells.reserve(values_.size());
    for (const double value : values_) {
      constexpr Colour cyan = {0, 255, 255};
      const double level = span > 0 ? (value / 2 - least / 2) / span : 0;
      cells.push_back(std::isfinite(value) ? heat(level) : cyan);
    }
    return cells;
  }

  OutputFile& file_;
  std::size_t index_;
  Slice slice_;
  std::uint64_t width_;
  std::uint64_t seen_ = 0;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<Sink> make_picture_sink(OutputFile& file, const PickedColumn& column,
                                        const std::string& indices,
                                        std::optional<std::uint64_t> records) {
  const auto refuse = [&](const std::string& why) {
    throw Error(ErrorKind::arguments, fmt::format("cannot draw '{}': {}", column.name, why));
  };
  if (!records) refuse("its length is not known in advance");
  Shape shape = column.row_shape;
  const std::uint64_t row_values = values_in(shape);
  shape.insert(shape.begin(), row_values == 0 ? *records : *records * column.values / row_values);
  const Slice slice(column.name, indices, shape);
  const std::uint64_t cells = slice.cells();
  if (cells == 0 || cells > most_pixels) {
    refuse(fmt::format("it has {} values, and a picture takes 1 to {}", cells, most_pixels));
  }
  return std::make_unique<PictureSink>(file, column.index, slice);
}

}  // namespace clyoke::io
