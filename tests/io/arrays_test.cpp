#include "io/array/arrays.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "io/array_files.h"

namespace clyoke::io {
namespace {

using namespace std::string_literals;
using namespace test::arrays;

std::string npy_file(const std::string& descr, const std::string& shape, const std::string& data,
                     const std::string& fortran = "False", char version = 1) {
  const std::string header =
      "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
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

TEST_CASE("inline lists") {
  CHECK(values_of<std::uint8_t>(*parse_inline_list("1, 200,0x5a", Scalar::u8, "key")) ==
        std::vector<std::uint8_t>{1, 200, 90});
  for (const char* other : {"", "key.bin", "1,,2", "./5", "1.npy"}) {
    CHECK_FALSE(parse_inline_list(other, Scalar::u8, "key"));
  }
  CHECK_REFUSED(parse_inline_list("1,256", Scalar::u8, "key"), "key: '256' does not fit");
}

}  // namespace clyoke::io
