#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clyoke::io {

/// What a journal holds: bytes by name, in the format of docs/resume.md. Copies share the bytes.
/// A field that is missing or of the wrong form is an ErrorKind::input that names the file.
class Checkpoint {
 public:
  /// Nothing if there is no such file.
  static std::optional<Checkpoint> read(const std::filesystem::path& path);
  /// `origin` is what messages call the content.
  static Checkpoint parse(std::string content, std::string origin);
  /// Calls `write` once, with the pieces of the whole file.
  void write(const std::function<void(const std::vector<std::string_view>&)>& write) const;

  void set(const std::string& name, std::string text);
  void set(const std::string& name, std::uint64_t number) { set(name, std::to_string(number)); }
  void set(const std::string& name, std::span<const std::byte> bytes);
  /// Keeps `owner` instead of copying the bytes.
  void share(const std::string& name, std::span<const std::byte> bytes,
             std::shared_ptr<const void> owner);

  bool has(const std::string& name) const { return fields_.contains(name); }
  std::string_view text(const std::string& name) const;
  std::uint64_t number(const std::string& name) const;
  /// The field must be just as long as `bytes`.
  void copy_to(const std::string& name, std::span<std::byte> bytes) const;
  /// The fields whose names begin with `prefix`, by the rest of their names.
  std::map<std::string, std::string_view> under(const std::string& prefix) const;

  [[noreturn]] void refuse_as_damaged() const;

 private:
  struct Field {
    std::shared_ptr<const void> owner;
    std::string_view bytes;
  };

  /// Takes a number and the letter after it off the front of `text`.
  std::uint64_t take_number(std::string_view& text, char end) const;
  std::string_view take_line(std::string_view& text, std::uint64_t size) const;

  std::string origin_;
  std::map<std::string, Field> fields_;
};

/// Throws ErrorKind::input, with the cause and the way out.
[[noreturn]] void refuse_to_resume(const std::string& cause);

}  // namespace clyoke::io
