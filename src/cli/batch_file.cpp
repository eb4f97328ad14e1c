#include "cli/batch_file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "clyoke/error.h"

namespace clyoke::cli {
namespace {

constexpr std::size_t longest_batch_line = std::size_t{1} << 20;

[[noreturn]] void fail_to_read(const std::string& name) {
  throw Error(ErrorKind::input,
              fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
}

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t';
}

char take_letter(std::string_view& rest) {
  if (rest.empty()) {
    throw Error(ErrorKind::arguments, "the line ends inside quotes, or with a backslash");
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  return letter;
}

void take_quoted(char quote, std::string_view& rest, std::string& word) {
  for (char letter = take_letter(rest); letter != quote; letter = take_letter(rest)) {
    const bool is_escape = quote == '"' && letter == '\\' && rest.find_first_of("\"\\$`") == 0;
    word += is_escape ? take_letter(rest) : letter;
  }
}

}  // namespace

BatchFile::BatchFile(const std::string& path)
    : name_(path == "-" ? "the batch" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re")) {
  struct stat status{};
  if (file_ == nullptr || fstat(fileno(file_), &status) != 0) fail_to_read(name_);
  if (!S_ISREG(status.st_mode)) return;
  while (auto line = read_line()) read_ahead_.push_back(std::move(*line));
}

std::optional<std::string> BatchFile::next() {
  if (read_ahead_.empty()) return read_line();
  std::string line = std::move(read_ahead_.front());
  read_ahead_.pop_front();
  return line;
}

std::optional<std::string> BatchFile::read_line() {
  if (std::exchange(has_ended_, true)) return std::nullopt;
  std::string text;
  int letter = std::fgetc(file_);
  if (is_after_return_ && letter == '\n') letter = std::fgetc(file_);
  for (; letter != EOF && letter != '\n' && letter != '\r'; letter = std::fgetc(file_)) {
    text += static_cast<char>(letter);
    if (letter != 0 && text.size() <= longest_batch_line) continue;
    throw Error(ErrorKind::input,
                fmt::format("cannot read {}: line {} {}", name_, lines_read_ + 1,
                            letter == 0 ? "is UTF-16 or not text at all; save it as UTF-8"
                                        : "is longer than 1 MiB"));
  }
  if (std::ferror(file_) != 0) fail_to_read(name_);
  if (letter == EOF && text.empty()) return std::nullopt;
  has_ended_ = letter == EOF;
  is_after_return_ = letter == '\r';
  if (++lines_read_ == 1 && text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  while (true) {
    while (!line.empty() && is_blank(line.front())) line.remove_prefix(1);
    if (line.empty() || line.front() == '#') return words;
    std::string& word = words.emplace_back();
    while (!line.empty() && !is_blank(line.front())) {
      const char letter = take_letter(line);
      if (letter == '\'' || letter == '"') {
        take_quoted(letter, line, word);
      } else {
        word += letter == '\\' ? take_letter(line) : letter;
      }
    }
  }
}

std::vector<std::string> apparent_outputs(std::string_view line) {
  std::vector<std::string> words;
  try {
    words = split_words(line);
  } catch (const Error&) {
    std::string plain(line);
    std::erase_if(plain, [](char it) { return it == '"' || it == '\'' || it == '\\'; });
    words = split_words(plain);
  }
  std::vector<std::string> paths;
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const std::string flag : {"-o", "--output", "--report", "--trace"}) {
      if (words[i] == flag && i + 1 < words.size()) {
        paths.push_back(words[i + 1]);
      } else if (const auto joined = flag == "-o" ? flag : flag + '=';
                 words[i].starts_with(joined)) {
        paths.push_back(words[i].substr(joined.size()));
      }
    }
  }
  return paths;
}

}  // namespace clyoke::cli
