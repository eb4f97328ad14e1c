#include "io/source/array/arrays.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "io/source/array/inline_list.h"
#include "io/source/reading.h"

namespace clyoke::io {
namespace {

using namespace std::string_literals;
using test::read_context;
using Doubles = std::vector<double>;

template <class Value>
std::string bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

template <class Value>
std::vector<Value> values_of(const Array& array) {
  const auto* const values = reinterpret_cast<const Value*>(array.bytes.data());
  const std::size_t count = array.bytes.size() / sizeof(Value);
  return {values, values + count};
}

std::string npy_file(const std::string& descr, const std::string& shape, const std::string& data,
                     const std::string& fortran = "False", char version = 1) {
  const std::string header =
      "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

Array load_file(const std::string& name, std::string_view bytes,
                const ArrayRequest& request = {Scalar::f64}) {
  const test::TempFolder folder;
  return read_array(folder.write(name, bytes), request, 1 << 30, read_context());
}

Doubles doubles_in(const std::string& name, std::string_view bytes,
                   const std::vector<std::string>& columns = {}) {
  return values_of<double>(load_file(name, bytes, {Scalar::f64, {}, columns}));
}

}  // namespace

TEST_CASE(".npy files of every version, type and byte order give their values") {
  const auto read = [](const std::string& descr, const std::string& data, char version = 1) {
    return doubles_in("a.npy", npy_file("'" + descr + "'", "(2,)", data, "False", version));
  };
  CHECK(read("|b1", "\1\0"s) == Doubles{1, 0});
  CHECK(read("|i1", "\xff\2", 2) == Doubles{-1, 2});
  CHECK(read(">u2", "\1\2\0\3"s, 3) == Doubles{258, 3});
  CHECK(read(">i4", "\xff\xff\xff\xfe\0\0\1\0"s) == Doubles{-2, 256});
  CHECK(read(">f8", "\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"s) == Doubles{1.5, -2});
  CHECK(read("<f2", "\x01\x00\x00\xfc"s) == Doubles{0x1p-24, -HUGE_VAL});
  CHECK(read("<f16", bytes_of<long double>({0.25L, 7})) == Doubles{0.25, 7});
  CHECK(load_file("a.npy", npy_file("'<f4'", "(0, 3)", "", "True")).shape == Shape{0, 3});
  CHECK(load_file("a.npy", npy_file("'<f4'", "(3L, 0L)", "")).shape == Shape{3, 0});

  const test::InputPipe pipe(npy_file("'|u1'", "()", "\7"));
  const ArrayInput input =
      open_array({pipe.path()}, {Scalar::i16, ArrayFormat::npy}, read_context());
  CHECK(input.is_single_value);
  CHECK(test::read_to_end(*input.store) == bytes_of<std::int16_t>({7}));
}

TEST_CASE("Fortran order is turned into rows, also out of an archive") {
  for (const std::size_t rows : {3, 1100}) {
    std::vector<float> stored;
    for (std::size_t at = 0; at < rows * 70; ++at) {
      const std::size_t row_major = at % rows * 70 + at / rows % 7 * 10 + at / rows / 7;
      stored.push_back(static_cast<float>(row_major));
    }
    Doubles expected(stored.size());
    std::iota(expected.begin(), expected.end(), 0);
    const std::string file =
        npy_file("'<f4'", "(" + std::to_string(rows) + ", 7, 10)", bytes_of(stored), "True");
    CHECK(doubles_in("a.npy", file) == expected);
    CHECK(doubles_in("a.npy.zst", test::pack(file, ".zst")) == expected);
  }
}

TEST_CASE("several files are one array, mapped where they need no conversion") {
  const test::TempFolder folder;
  const std::string native = bytes_of(std::vector<float>(20'000, 2));
  const std::vector<std::string> paths = {folder.write("a.bin", native),
                                          folder.write("b.F64", bytes_of<double>({0.5, 3}))};
  const auto store = open_array(paths, {}, read_context()).store;
  CHECK(store->map(0, 8));
  CHECK_FALSE(store->file_offset(native.size()));
  CHECK(test::read_range(*store, native.size() + 2, 5) == bytes_of<float>({0.5, 3}).substr(2, 5));

  const std::string wide = folder.write("c.npy", npy_file("'|u1'", "(1, 2)", "\1\2"));
  const ArrayInput mixed = open_array({folder.write("d.csv", "3,4"), wide}, {}, read_context());
  CHECK(mixed.row_shape == Shape{2});
  CHECK(test::read_to_end(*mixed.store) == bytes_of<float>({3, 4, 1, 2}));
  CHECK_REFUSED(open_array({wide, paths[0]}, {}, read_context()), "its rows hold one value, but");

  const std::string column = folder.write("e.npy", npy_file("'|u1'", "(2, 1)", "\1\2"));
  const ArrayInput series = open_array({column, folder.write("f.csv", "3\n")}, {}, read_context());
  CHECK(test::read_to_end(*series.store) == bytes_of<float>({1, 2, 3}));
}

TEST_CASE("a value that the type cannot hold is refused with its place") {
  const auto load = [](double value, Scalar type) {
    return load_file("a.npy", npy_file("'<f8'", "(2, 2)", bytes_of<double>({0, 1, value, 1})),
                     {type});
  };
  CHECK_REFUSED(load(300, Scalar::u8),
                "a.npy: the value 300 at index [1, 0] does not fit the type");
  CHECK_REFUSED(load(1.5, Scalar::i32), "value 1.5");
  CHECK_REFUSED(load(NAN, Scalar::i32), "value nan");
  CHECK_REFUSED(load(0x1p63, Scalar::i64), "does not fit");
  CHECK_REFUSED(load(1e300, Scalar::f32), "value 1e+300");
  CHECK_REFUSED(load(65520, Scalar::f16), "value 65520");
  CHECK_REFUSED(load_file("a.npy", npy_file("'|i1'", "(1,)", "\xff"), {Scalar::u64}), "value -1");
  CHECK(values_of<std::int64_t>(load(-0x1p63, Scalar::i64))[2] == INT64_MIN);
  CHECK(values_of<float>(load(HUGE_VAL, Scalar::f32))[2] == HUGE_VALF);
  CHECK(values_of<float>(load(0.1, Scalar::f32))[2] == 0.1F);
}

TEST_CASE("damaged and mislabelled binary files are refused") {
  const std::string whole = npy_file("'<u2'", "(2,)", "\1\0\2\0"s);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_REFUSED(load_file("a.npy", whole.substr(0, size)), "cut off");
    CHECK_REFUSED(load_file("a.npy.gz", test::pack(whole.substr(0, size), ".gz")), "cut off");
  }
  CHECK_REFUSED(load_file("a.npy", whole + whole), "more data follows");
  for (const char* shape : {"(0, 3)", "(1, 1)"}) {
    const std::string surplus = npy_file("'<f8'", shape, bytes_of<double>({1, 1e300}));
    CHECK_REFUSED(load_file("a.npy.gz", test::pack(surplus, ".gz"), {Scalar::f32}),
                  "more data follows");
  }
  CHECK_REFUSED(load_file("a.npy", npy_file("'<f4'", "(0, 4294967296, 4294967296)", "")), "limit");
  CHECK_REFUSED(load_file("a.npy", npy_file("'<f4'", "(-1,)", "")), "damaged");
  CHECK_REFUSED(load_file("a.npy", npy_file("'<c8'", "(0,)", "")), "complex");
  CHECK_REFUSED(load_file("a.npy", npy_file("'|O'", "(0,)", "")), "objects");
  CHECK_REFUSED(load_file("a.npy", npy_file("[('x', '<f4')]", "(0,)", "")), "named fields");
  CHECK_REFUSED(load_file("a.npy", "1,2\n"), "not a NumPy");
  CHECK_REFUSED(load_file("a.bin", whole), "is a NumPy file");
  CHECK_REFUSED(load_file("a.csv", whole), "is a NumPy file");
  CHECK_REFUSED(load_file("a.f32", "1.5\n2.5\n"), "holds text");
  CHECK_REFUSED(load_file("a.txt", bytes_of<float>({1, 2})), "holds binary data");
  CHECK_REFUSED(load_file("a.f32", "\0\0\0\0\0"s), "not a whole number of 4-byte values");
  CHECK_REFUSED(load_file("a.dat", "1\n"), "--input-format");
}

TEST_CASE("text gives the same numbers however it was saved") {
  for (const std::string text : {
           "1.5,-2\n3,4000\n",
           "\xef\xbb\xbfx;y\r\n1,5;-2\r\n3;4000",
           "sep=|\r1.5|-2|\r\r+3|4e3|\r",
           "Results, 2024 edition, final\n\n\"x\",\"y\n(m)\"\n\"1.5\",\"-2\"\n,\n3, 4000 # top\n",
           "# note\n  1.5 \t -2\n# more\n  3   4000.0  \n",
           "1.5\t-2\n3 4000\n",
           "x,y\n-,m\n\uff11\uff0e\uff15,-2\n3,4000\n",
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
           ",y,x\n0,2,1\n1,4,3\n",
           "1 2\n3 4\n",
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
  CHECK_REFUSED(doubles_in("a.csv", "id,x\n#1,5\n", {"x"}), "line 2: the line could be a comment");
}

TEST_CASE("broken or ambiguous text is refused with its line") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1,2\r\n\r\n3\r\n", "a.csv, line 3: the row has 1 cell"},
      {"1\n2,5\n", "line 2: the row has 2 cells"},
      {"1,,3\n", "line 1: column 2 is empty"},
      {"a,b\n1,\n", "line 2: column 2 is empty"},
      {"1;2\n1,234;5\n", "line 2: '1,234' in column 1 is ambiguous"},
      {"1,5;1.234\n", "line 1: '1.234' in column 2 is ambiguous"},
      {"price\n1,5\n2,5\n", "line 2: '1,5' could be one number or several"},
      {"1,2x\n3,4\n", "line 1: '2x' is not a number"},
      {"x\n1.5.\n2\n", "line 2: '1.5.' is not a number"},
      {"x\nabout 15\n2\n", "line 2: 'about 15' is not a number"},
      {"x\n\"\"\n2\n", "line 2: '\"\"' is not a number"},
      {"1\n\"\"\n2\n", "line 2: column 1 is empty"},
      {"\t2\n3\t4\n", "line 1: column 1 is empty"},
      {"N/A\n2\n", "line 1: 'N/A' is not a number"},
      {"1\n#DIV/0!\n", "line 2: '#DIV/0!'"},
      {"a,1\nb,2\n", "line 1: 'a' is not a number; every column must hold numbers"},
      {",a,b\n0,1.5,2\n1,3,4\n", "line 2: the first column has no name"},
      {"\"x\"\n\"1\" 1.5\n\"2\" 3\n", "line 2: the first column has no name"},
      {"hello\n", "line 1: 'hello' is not a row of numbers"},
      {"1\n\"2\n3\n", "line 2: a quote is not closed"},
      {"1\n1e999\n", "line 2: '1e999' in column 1 does not fit the type double"}};
  for (const auto& item : cases) CHECK_REFUSED(load_file("a.csv", item.first), item.second);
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

TEST_CASE("inline lists") {
  CHECK(values_of<std::uint8_t>(*parse_inline_list("1, 200,0x5a", Scalar::u8, "key")) ==
        std::vector<std::uint8_t>{1, 200, 90});
  for (const char* other : {"", "key.bin", "1,,2", "./5", "1.npy"}) {
    CHECK_FALSE(parse_inline_list(other, Scalar::u8, "key"));
  }
  CHECK_REFUSED(parse_inline_list("1,256", Scalar::u8, "key"), "key: '256' does not fit");
}

}  // namespace clyoke::io
