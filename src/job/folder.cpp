#include "job/folder.h"

#include <glob.h>

#include <algorithm>
#include <fstream>
#include <initializer_list>
#include <mutex>
#include <set>
#include <string_view>

#include "job/messages.h"

namespace clyoke::job {
namespace {

constexpr std::uintmax_t largest_file = std::uintmax_t{16} << 20;

struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

const std::initializer_list<EmbeddedFile> embedded_files = {
#include "embedded_files.inc"
};

std::optional<std::string> read_from_disk(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return std::nullopt;
  if (size > largest_file) {
    fail_at(path.string(), "a file of a job may hold at most {} MiB", largest_file >> 20);
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    fail_as(ErrorKind::job, "cannot read {}: {}", path.string(),
            std::generic_category().message(errno));
  }
  if (bytes.find('\0') != std::string::npos) {
    fail_at(path.string(), "this is UTF-16 or not text at all; save it as UTF-8");
  }
  return bytes;
}

}  // namespace

struct Folder::Remembered {
  std::mutex mutex;
  std::map<std::string, std::string> texts;
  std::set<std::filesystem::path> tried;
  std::set<compiler::FileName> included;
  /// Of each of `texts`.
  std::map<std::string, Hash> hashes;
};

Folder::Folder() : remembered_(std::make_shared<Remembered>()) {}

Folder Folder::on_disk(std::filesystem::path path) {
  Folder folder;
  folder.path_ = std::move(path);
  return folder;
}

Folder Folder::embedded(std::string name) {
  Folder folder;
  folder.path_ = std::move(name);
  folder.is_embedded_ = true;
  folder.hash_.add(folder.path_.native());
  return folder;
}

Folder Folder::in_memory(std::map<std::string, std::string> files) {
  Folder folder;
  folder.hash_.add(files);
  folder.texts_ = std::make_shared<std::map<std::string, std::string>>(std::move(files));
  return folder;
}

std::optional<std::string> Folder::read(const std::string& name) const {
  if (is_on_disk() || name.starts_with('/')) {
    const std::scoped_lock lock(remembered_->mutex);
    if (remembered_->texts.contains(name)) return remembered_->texts.at(name);
    remembered_->tried.insert(path_ / name);
    auto text = read_from_disk(path_ / name);
    if (text) remembered_->hashes[name].add(remembered_->texts[name] = *text);
    return text;
  }
  if (texts_) return texts_->contains(name) ? std::optional(texts_->at(name)) : std::nullopt;
  const std::string wanted = (path_ / name).lexically_normal().generic_string();
  const auto* file = std::ranges::find(embedded_files, wanted, &EmbeddedFile::name);
  if (file == embedded_files.end()) return std::nullopt;
  return std::string(file->bytes);
}

std::optional<compiler::SourceFile> Folder::include(const compiler::FileName& name) const {
  {
    const std::scoped_lock lock(remembered_->mutex);
    remembered_->included.insert(name);
  }
  const Folder folder = name.is_built_in ? embedded("include") : *this;
  std::optional<std::string> text = folder.read(name.path);
  if (!text) return std::nullopt;
  const std::string shown = folder.display_name(name.path);
  std::error_code is_gone;
  const std::string real =
      folder.is_on_disk() ? std::filesystem::canonical(path_ / name.path, is_gone) : "";
  return compiler::SourceFile{shown, std::move(*text), real.empty() ? shown : real};
}

std::vector<compiler::FileName> Folder::included() const {
  const std::scoped_lock lock(remembered_->mutex);
  return {remembered_->included.begin(), remembered_->included.end()};
}

std::string Folder::display_name(const std::string& name) const {
  return ((is_embedded_ ? "cl_kernels" / path_ : path_) / name).lexically_normal().string();
}

std::vector<std::string> Folder::list() const {
  Words names;
  if (texts_) {
    for (const auto& [name, text] : *texts_) names.push_back(name);
  }
  const std::string prefix = (path_ / "").generic_string();
  for (const EmbeddedFile& file : embedded_files) {
    if (is_embedded_ && file.name.starts_with(prefix)) {
      names.emplace_back(file.name.substr(prefix.size()));
    }
  }
  return names;
}

std::vector<std::string> Folder::kernel_files() const {
  Words names = list();
  if (is_on_disk()) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(path_ / ".", ignored)) {
      names.push_back(entry.path().filename().string());
    }
  }
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with('.') || name.find('/') != std::string::npos;
  });
  const bool has_opencl = std::ranges::any_of(names, [](auto& it) { return it.ends_with(".cl"); });
  std::erase_if(names, [&](auto& name) { return !name.ends_with(has_opencl ? ".cl" : ".cu"); });
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> Folder::matching(const std::string& name) const {
  if (name.find('{') == std::string::npos) return {name};
  const std::string prefix = name.starts_with('/') ? "" : (path_ / "").string();
  std::string pattern;
  for (const char letter : prefix) pattern += letter == '/' ? "/" : std::string{'\\', letter};
  bool is_placeholder = false;
  for (const char letter : name) {
    if (!is_placeholder) pattern += letter == '{' ? '*' : letter;
    is_placeholder = letter == '{' || (is_placeholder && letter != '}');
  }
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  Words names(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  for (std::string& path : names) path.erase(0, prefix.size());
  return names;
}

std::vector<std::filesystem::path> Folder::paths_tried() const {
  const std::scoped_lock lock(remembered_->mutex);
  return {remembered_->tried.begin(), remembered_->tried.end()};
}

Hash Folder::hash() const {
  // Any job may include embedded files, which differ between releases.
  static const Hash of_embedded = [] {
    Hash all;
    for (const EmbeddedFile& file : embedded_files) all.add(file.name, file.bytes);
    return all;
  }();
  const std::scoped_lock lock(remembered_->mutex);
  return Hash(of_embedded).add(hash_, remembered_->hashes);
}

}  // namespace clyoke::job
