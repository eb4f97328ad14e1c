#include "cli/batch_line.h"

#include "clyoke/error.h"

namespace clyoke::cli {
namespace {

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
