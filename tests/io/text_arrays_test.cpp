#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "io/array_files.h"

namespace clyoke::io {
namespace {

using namespace test::arrays;

/// The rows of a file as in "1 nan; 3 4".
std::string rows_in(std::string_view text, ArrayRequest request = {},
                    const std::string& name = "a.csv") {
  request.type = Scalar::f64;
  const Array array = load_file(name, text, request);
  const Doubles values = values_of<double>(array);
  const std::size_t width = array.shape.size() > 1 ? array.shape[1] : 1;
  std::string rows;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i > 0) rows += i % width == 0 ? "; " : " ";
    rows += fmt::format("{}", values[i]);
  }
  return rows;
}

void check_rows(const std::vector<std::pair<std::string, std::string>>& cases,
                const ArrayRequest& request = {}) {
  for (const auto& item : cases) {
    INFO(item.first);
    CHECK(rows_in(item.first, request) == item.second);
  }
}

std::string copies_of(std::string_view row, std::size_t count) {
  std::string text;
  while (count-- > 0) text += row;
  return text;
}

std::string floats_in_files(const std::vector<std::string>& texts,
                            const ArrayRequest& request = {}) {
  const test::TempFolder folder;
  std::vector<std::string> paths;
  paths.reserve(texts.size());
  for (const std::string& text : texts) {
    paths.push_back(folder.write(fmt::format("{}.csv", paths.size()), text));
  }
  return test::read_to_end(*open_array(paths, request, read_context()).store);
}

}  // namespace

TEST_CASE("text gives the same numbers however it was saved") {
  for (const std::string text : {
           "1.5,-2\n3,4000\n",
           "\xef\xbb\xbfx;y\r\n1,5;-2\r\n3;4000",
           "sep=|\r1.5|-2|\r\r+3|4e3|\r",
           "Results, 2024 edition, final\n\n\"x\",\"y\n(m)\"\n\"1.5\",\"-2\"\n3, 4000 # top\n,\n",
           "# note\n  1.5 \t -2\n# more\n  3   4000.0  \n",
           "1.5\t-2\n3 4000\n",
           "x,y\n\uff11\uff0e\uff15,-2\n3,4000\n",
           "1,5 -2\n3 4000\n",
           "Samples;2\nx;y\n1,5;\u22122\n3;4.000,0\n",
           "\"1,5\",-2\n3,4\u00a0000\n",
           "1.5\t-2\n3\t4,000.00\n",
           "| x | y |\n|---|---|\n| 1.5 | -2 |\n| 3 | 0xfa0 |\n",
           ",Title,,\n,x,,y\n,1.5,,-2\n,3,,4000\n",
       }) {
    INFO(text);
    CHECK(doubles_in("a.csv", text) == Doubles{1.5, -2, 3, 4000});
    CHECK(load_file("a.txt.gz", test::pack(text, ".gz")).shape == Shape{2, 2});
  }
  CHECK(load_file("a.csv", "").shape == Shape{0});
  CHECK(doubles_in("a.csv", "1,234\n5,678\n") == Doubles{1, 234, 5, 678});
  CHECK(doubles_in("a.csv", "1,234;0,5\n") == Doubles{1.234, 0.5});
  CHECK(doubles_in("a.csv", "x1\n-Inf\n1e-999\n") == Doubles{-HUGE_VAL, 0});
  CHECK(std::isnan(doubles_in("a.csv", "NaN\n1\n").at(0)));
  CHECK(values_of<std::uint64_t>(load_file(
            "a.csv", "18446744073709551615 9007199254740993.0 1e3 250e-1 -0", {Scalar::u64})) ==
        std::vector<std::uint64_t>{UINT64_MAX, 9007199254740993, 1000, 25, 0});
}

TEST_CASE("columns are picked by name") {
  for (const std::string text : {
           "x and y by town\nname, Y ,x\n\"a, \"\"b\"\"\n c\",2,1\n# skipped\nd #4,4,3,\n",
           "y;note;X\n2;;1\n4;n/a;3\n",
           "# y x\n2,1\n4,3\n",
           "# Sample data\n1,2\n3,4\n",
           ",y,x\n0,2,1\n1,4,3\n",
           "1 2\n3 4\n",
           "# columns: y x\n# as measured today\n2 1\n4 3\n",
           "\"y\" \"x\" \"town\"\n\"1\" 2 1 \"a\"\n\"2\" 4 3 \"b\"\n",
           "colour,x,y\n#f00,1,2\n#0f0,3,4\n",
       }) {
    INFO(text);
    CHECK(doubles_in("a.csv", text, {"x", "y"}) == Doubles{1, 2, 3, 4});
  }
  CHECK(doubles_in("a.csv", "x\n1,5\n2\n", {"x"}) == Doubles{1.5, 2});
  CHECK(load_file("a.csv", "x,y\n", {Scalar::f32, {}, {"x", "y"}}).shape == Shape{0, 2});
  CHECK_REFUSED(doubles_in("a.csv", "x,z\n1,2\n", {"x", "y"}), "no column named 'y'");
  CHECK_REFUSED(doubles_in("a.csv", "id,x,z\na,1,2\n", {"x", "y"}), "no column named 'y'");
  CHECK_REFUSED(doubles_in("a.csv", "x,y,x\n1,2,3\n", {"x", "y"}), "more than one");
  CHECK_REFUSED(doubles_in("a.csv", "1,2,3\n", {"x", "y"}), "3 values and no header");
  CHECK_REFUSED(doubles_in("a.csv", "id,x\n# 1,5\n", {"x"}), "line 2: the line could be a comment");
  CHECK_REFUSED(doubles_in("a.csv", "# a,b\n1,2\n", {"x", "y"}), "no column named 'x'");
  CHECK_REFUSED(doubles_in("a.csv", "0,1\n1.0,2.0\n", {"x", "y"}), "no column named 'x'");
  CHECK_REFUSED(doubles_in("a.csv", "x\n0,5\n1,7\n", {"x"}), "one number or several");
  CHECK(doubles_in("a.csv", "\"x\"\n\"1\" 1.5\n", {"x"}) == Doubles{1.5});
}

TEST_CASE("broken or ambiguous text is refused with its line") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1,2\r\n\r\n3\r\n", "a.csv, line 3: the row has 1 cell"},
      {"1\n2,5\n", "line 2: the row has 2 cells"},
      {"a;b\n1.234;5\n2.500;7\n", "line 2: '1.234' in column 1 is ambiguous"},
      {"conc\nND\nND\n0.5\n", "line 2: 'ND' is not a number; if line 1 is a title"},
      {"conc\nND\n0.5\n", "line 2: 'ND'"},
      {"# conc\nND\n0.5\n", "line 2: 'ND'"},
      {"1,5\n2,05\n", "line 1: '1,5' could be one number or several"},
      {"a,b\nND,LOD\n1,2\n", "line 2: 'ND'"},
      {"a,b\nND,\n1,2\n", "line 2: 'ND'"},
      {"a,b\n,ND\n1,2\n", "line 2: 'ND'"},
      {"a,b\n---,---\n1,2\n", "line 2: '---'"},
      {"a,b\n#1,2\n3,4\n", "line 2: the line could be a comment or a row"},
      {"a,b\n1,2\n# 3,4\n", "line 3: the line could be a comment or a row"},
      {"a\n1\n####\n", "line 3: the line could be a comment or a row"},
      {"a,b\n0,1.5,2\n", "line 1: the header 'a,b' has 2 cells, but the rows have 3"},
      {"a b\n0 1.5 2\n", "line 1: the header 'a b' has 2 cells"},
      {"a,b,c\n1,2\n", "line 1: the header 'a,b,c' has 3 cells"},
      {"0,1\n1.0,2.0\n0,1\n3.0,4.0\n", "line 3: the row repeats the header"},
      {"1;2\n1,234;5\n", "line 2: '1,234' in column 1 is ambiguous"},
      {"1,5;1.234\n", "line 1: '1.234' in column 2 is ambiguous"},
      {"price\n1,5\n2,5\n", "line 2: '1,5' could be one number or several"},
      {"1,2x\n3,4\n", "line 1: '2x' is not a number"},
      {"x\n1.5.\n2\n", "line 2: '1.5.' is not a number"},
      {"x\nabout 15\n2\n", "line 2: 'about 15' is not a number"},
      {"1\n#DIV/0!\n", "line 2: '#DIV/0!'"},
      {"a,1\nb,2\n", "line 1: 'a' is not a number; every column must hold numbers"},
      {"hello\n", "line 1: 'hello' is not a row of numbers"},
      {"1\n\"2\n3\n", "line 2: a quote is not closed"},
      {"1\n1e999\n", "line 2: '1e999' in column 1 does not fit the type double"}};
  for (const auto& item : cases) {
    INFO(item.first);
    CHECK_REFUSED(load_file("a.csv", item.first), item.second);
  }
  for (const std::string text : {"256", "-1", "1.5", "nan", "1e30", "1.00000000000000000001"}) {
    CHECK_REFUSED(load_file("a.csv", text, {Scalar::u8}), "does not fit the type uchar");
  }
}

TEST_CASE("large text keeps its order and line numbers, with line ends inside quotes") {
  std::string text = "note,x\n";
  Doubles expected(40'000);
  std::iota(expected.begin(), expected.end(), 0);
  for (const double value : expected)
    text += "\"a\nb,1\nc,2\nd\"," + std::to_string(value) + "\r\n";
  CHECK(doubles_in("a.csv", text, {"x"}) == expected);
  CHECK_REFUSED(doubles_in("a.csv", text + "e,f\n", {"x"}), "line 160002: 'f'");
}

TEST_CASE("a slow pipe's rows are ready as they arrive") {
  test::InputPipe pipe;
  pipe.send("1,2\r");
  const ArrayInput input = open_array({pipe.path()}, {}, read_context());
  CHECK(test::read_range(*input.store, 0, 8) == bytes_of<float>({1, 2}));
  pipe.send("\n3\r\n");
  CHECK_REFUSED(test::read_to_end(*input.store), "line 2: the row has 1 cell");
}

TEST_CASE("a missing value is NaN, or an error in an integer buffer") {
  for (const std::string word : {"", "NA", "<NA>", "NaN", "n/a", "\\N", "#N/A", "NULL", "\"\""}) {
    check_rows({{fmt::format("a,b\n{0},2\n3,{0}\n", word), "nan 2; 3 nan"},
                {"a\tb\n1\t" + word + "\n3\t4\n", "1 nan; 3 4"},
                {"1;" + word + "\n3;4\n", "1 nan; 3 4"},
                {"a,b\n1," + word + "\n", "1 nan"}});
    CHECK_REFUSED(load_file("a.csv", "a,b\n1,2\n3," + word + "\n", {Scalar::i32}), "line 3: ");
    if (word.empty()) continue;
    check_rows(
        {{fmt::format("a\n{0}\n2\n{0}\n", word), "nan; 2; nan"}, {word + "\n2\n", "nan; 2"}});
  }
  check_rows({{"a,b\nNA,NA\n1,2\n", "nan nan; 1 2"},
              {"1,2,\n3,4,\n", "1 2; 3 4"},
              {"a,b,\n1,,\n3,4,\n", "1 nan; 3 4"},
              {"NA,EU\n1,2\n", "1 2"}});
}

TEST_CASE("an empty row among the data is refused until it is settled") {
  const std::vector<std::array<std::string, 4>> cases = {
      {"a,b\n1,2\n,\n,\n3,4\n,\n", "line 3: ", "1 2; 3 4", "1 2; nan nan; nan nan; 3 4"},
      {"a\tb\r\n\t\r\n\r\n1\t2\r\n", "line 2: ", "1 2", "nan nan; 1 2"},
      {",\n1,2\n", "line 1: ", "1 2", "nan nan; 1 2"},
      {"v\n1\n\n3\n\n", "line 3: ", "1; 3", "1; nan; 3"},
      {"v\n\n3\n", "line 2: ", "3", "nan; 3"}};
  for (const auto& item : cases) {
    CHECK_REFUSED(rows_in(item[0]), item[1] + "the empty row could be");
    CHECK(rows_in(item[0], {.empty_rows = EmptyRows::skip}) == item[2]);
    CHECK(rows_in(item[0], {.empty_rows = EmptyRows::missing}) == item[3]);
  }
  check_rows({{"a,b\n\n1,2\n\n3,4\n,\n\n", "1 2; 3 4"}, {"# note\n\n1\n2\n\n\n", "1; 2"}});
  CHECK_REFUSED(
      load_file("a.csv", "1\n\n2\n", {.type = Scalar::i32, .empty_rows = EmptyRows::missing}),
      "line 2: column 1 is empty");
}

TEST_CASE("faults are found below the first rows, and across pieces and batches") {
  const std::string rows = copies_of("1,2\n", 65'536);
  const std::string gap = copies_of(",\n", 140'000);
  CHECK(load_file("a.csv", rows + gap).shape == Shape{65'536, 2});
  CHECK_REFUSED(load_file("a.csv", rows + gap + "3,4"), "line 65537: the empty row");
  const Array filled = load_file("a.csv", rows + gap + "3,4", {.empty_rows = EmptyRows::missing});
  CHECK(filled.shape == Shape{205'537, 2});
  CHECK(values_of<float>(filled).back() == 4);
  CHECK_REFUSED(rows_in(copies_of("1;2\n", 1500) + "1.234;2\n"), "line 1501: '1.234'");
  CHECK_REFUSED(rows_in(copies_of("1.234\t2\n", 1500) + "1,5\t2\n"), "line 1501: '1,5'");
  CHECK_REFUSED(rows_in(copies_of("1,2,\n", 1500) + "1,2,3\n"), "line 1501: the row has 3");
  CHECK(rows_in(copies_of("1;2\n", 1500) + "1,5;2\n").ends_with("1.5 2"));

  test::InputPipe pipe;
  pipe.send("1\n\n");
  const ArrayInput input = open_array({pipe.path()}, {}, read_context());
  pipe.send("2\n");
  CHECK_REFUSED(test::read_to_end(*input.store), "line 2: the empty row");
}

TEST_CASE("row labels are passed over") {
  for (const std::string text : {
           ",a,b\n5,1.5,\n9,3,4\n",
           ",a,b\n2024-01-01,1.5,\nitem #2,3,4\n",
           ",a,b\n#f00,1.5,\n#0f0,3,4\n",
           ",Unnamed: 0,a,b\n0,5,1.5,\n1,9,3,4\n",
           ",a,a\n0,1.5,\n1,3,4\n",
           ",a,b\n,1.5,\nx,3,4\n",
           ",,a,b\nx,1,1.5,\ny,2,3,4\n",
           ",0,1\n0,1.5,\n1,3.0,4.0\n",
           ",2023,2024\nnorth,1.5,\nsouth,3,4\n",
           "Title\n\ta\tb\nx y\t1.5\t\nz\t3\t4\n",
           "\"\",\"a\",\"b\"\n\"Mazda RX4\",1.5,NA\n\"7\",3,4\n",
           "\"\";\"a\";\"b\"\n\"1\";1,5;NA\n\"2\";3;4\n",
           "\"a\" \"b\"\n\"Mazda RX4\" 1.5 NA\n\"7\" 3 4\n",
           "\"a\",\"b\"\n\"5\",1.5,\n\"7\",3,4\n",
       }) {
    check_rows({{text, "1.5 nan; 3 4"}});
  }
  check_rows({{",0\n0,7\n1,8\n", "7; 8"}, {",a\nx,\ny,2\n", "nan; 2"}, {"id,a\n0,7\n", "0 7"}});
  for (const char* text : {",x,x\n,1,2\n0,1.5,2.5\n", ",x,x\nyear,2023,2024\nid,,\n7,1.5,2.5\n"}) {
    CHECK_REFUSED(rows_in(text), "line 2: this could be data or a second row of the header");
  }
}

TEST_CASE("a first row of numbers is a header where its spelling shows it") {
  check_rows({{"0,1\n1.0,2.5\n3.5,4.5\n", "1 2.5; 3.5 4.5"},
              {"0;1\n7;2,0\n", "7 2"},
              {"0 1\n0.5 2\n1 3\n", "0 1; 0.5 2; 1 3"},
              {"0\n0.5\n1\n", "0; 0.5; 1"},
              {"0,1\n2,3\n", "0 1; 2 3"},
              {"0 1\n1 0\n", "0 1; 1 0"},
              {"0.0,1.0\n5.0,7.0\n", "0 1; 5 7"},
              {"# a,b\n0,1\n5,7\n", "0 1; 5 7"},
              {"0\n", "0"}});
  CHECK(rows_in("0\n1\n2\n", {}, "a.txt") == "0; 1; 2");
  CHECK(rows_in("0\n5\n0\n", {}, "a.txt") == "0; 5; 0");
  CHECK(rows_in("0,1\n#2,3\n2,3\n") == "0 1; 2 3");
  CHECK_REFUSED(rows_in("0\n1.5\n", {}, "a.txt"), "--first-row");
  const std::vector<std::array<std::string, 3>> cases = {
      {"0\n1.5\n", "0; 1.5", "1.5"},
      {"0\n1\n2\n", "0; 1; 2", "1; 2"},
      {"0,1\n1,2\n", "0 1; 1 2", "1 2"},
      {"0,1\n0.5,2\n1,3\n", "0 1; 0.5 2; 1 3", "0.5 2; 1 3"},
      {"0 1\n0.5 2.5\n", "0 1; 0.5 2.5", "0.5 2.5"},
      {",2024\n5,7\n", "nan 2024; 5 7", "7"}};
  for (const auto& item : cases) {
    CHECK_REFUSED(rows_in(item[0]), "--first-row data or --first-row header");
    CHECK(rows_in(item[0], {.first_row = FirstRow::data}) == item[1]);
    CHECK(rows_in(item[0], {.first_row = FirstRow::header}) == item[2]);
  }
  check_rows({{"2023,2024\n1,2\n", "1 2"}, {"id,2024\n1,2\n", "1 2"}, {"a,b\n1,2\n", "1 2"}},
             {.first_row = FirstRow::header});
}

TEST_CASE("every file's header is honoured") {
  CHECK(floats_in_files({"a,b\n1,2\n", "3,4\n", "", ",B,a\nx,6,5\n", "# b a\n8 7\n"}) ==
        bytes_of<float>({1, 2, 3, 4, 5, 6, 7, 8}));
  CHECK(floats_in_files({"1,2\n", "a,a\n3,4\n", "a,a\n5,6\n"}) ==
        bytes_of<float>({1, 2, 3, 4, 5, 6}));
  CHECK_REFUSED(floats_in_files({"a,b\n1,2\n", "a,c\n3,4\n"}),
                "1.csv: its header has no column named 'b'");
  CHECK_REFUSED(floats_in_files({"b,a\n1,2\n", "3,4\n"}, {.columns = {"a", "b"}}),
                "1.csv: has no header");
}

}  // namespace clyoke::io
