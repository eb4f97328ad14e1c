// What device code commonly takes from <cstdint>, <limits>, <utility>, <algorithm> and <array>.

namespace std {

using ::size_t, ::ptrdiff_t, ::intptr_t, ::uintptr_t, ::int8_t, ::int16_t, ::int32_t, ::int64_t,
    ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::intmax_t, ::uintmax_t, ::int_fast32_t,
    ::uint_fast32_t, ::int_fast64_t, ::uint_fast64_t, ::memcpy, ::memset, ::printf;
using nullptr_t = decltype(nullptr);

template <class T, bool = __is_integral(T), bool = __is_floating_point(T)>
struct __clyoke_limits {
  static constexpr bool is_specialized = false;
};

template <class T>
struct __clyoke_limits<T, true, false> {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true;
  static constexpr bool is_signed = __is_signed(T), has_infinity = false, has_quiet_NaN = false;
  static constexpr int radix = 2, digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - is_signed;

  static constexpr T max() { return T(ULONG_MAX >> (64 - digits)); }
  static constexpr T min() { return is_signed ? T(~(ULONG_MAX >> (64 - digits))) : T(); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return T(); }
  static constexpr T infinity() { return T(); }
  static constexpr T quiet_NaN() { return T(); }
};

template <class T>
struct __clyoke_limits<T, false, true> {
  static constexpr bool is_specialized = true, is_integer = false, is_exact = false;
  static constexpr bool is_signed = true, has_infinity = true, has_quiet_NaN = true;
  static constexpr bool __single = sizeof(T) == 4;
  static constexpr int radix = 2, digits = __single ? FLT_MANT_DIG : DBL_MANT_DIG;
  static constexpr int digits10 = __single ? FLT_DIG : DBL_DIG;
  static constexpr int min_exponent = __single ? FLT_MIN_EXP : DBL_MIN_EXP;
  static constexpr int max_exponent = __single ? FLT_MAX_EXP : DBL_MAX_EXP;

  static constexpr T max() { return __single ? FLT_MAX : DBL_MAX; }
  static constexpr T min() { return __single ? FLT_MIN : DBL_MIN; }
  static constexpr T lowest() { return -max(); }
  static constexpr T epsilon() { return __single ? FLT_EPSILON : DBL_EPSILON; }
  static constexpr T denorm_min() { return min() * epsilon(); }
  static constexpr T infinity() { return INFINITY; }
  static constexpr T quiet_NaN() { return NAN; }
};

template <class T> struct numeric_limits : __clyoke_limits<remove_cv_t<T>> {};

template <class T> constexpr remove_reference_t<T>&& move(T&& value) {
  return static_cast<remove_reference_t<T>&&>(value);
}
template <class T> constexpr T&& forward(remove_reference_t<T>& value) {
  return static_cast<T&&>(value);
}
template <class T> constexpr void swap(T& a, T& b) {
  T kept = std::move(a);
  a = std::move(b);
  b = std::move(kept);
}

template <class T> constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return value < low ? low : high < value ? high : value;
}

template <class T, class U>
struct pair {
  T first{};
  U second{};

  pair() = default;
  constexpr pair(const T& first, const U& second) : first(first), second(second) {}
};
template <class T, class U> constexpr pair<T, U> make_pair(T a, U b) { return {a, b}; }

template <class T, size_t count>
struct array {
  using value_type = T;
  T items[count];

  constexpr size_t size() const { return count; }
  constexpr T& operator[](size_t index) { return items[index]; }
  constexpr const T& operator[](size_t index) const { return items[index]; }
  constexpr T* data() { return items; }
  constexpr const T* data() const { return items; }
  constexpr T* begin() { return items; }
  constexpr const T* begin() const { return items; }
  constexpr T* end() { return items + count; }
  constexpr const T* end() const { return items + count; }
};

template <class T>
class initializer_list {
 public:
  constexpr size_t size() const { return size_; }
  constexpr const T* begin() const { return items_; }
  constexpr const T* end() const { return items_ + size_; }

 private:
  const T* items_ = nullptr;
  size_t size_ = 0;
};

}  // namespace std
