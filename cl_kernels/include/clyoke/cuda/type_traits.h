// What device code commonly takes from <type_traits>.

namespace std {

template <class T, T constant>
struct integral_constant {
  using value_type = T;
  using type = integral_constant;
  static constexpr T value = constant;
  constexpr operator T() const { return constant; }
  constexpr T operator()() const { return constant; }
};
template <bool truth> using bool_constant = integral_constant<bool, truth>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;
template <class T> __CLYOKE_DECLARE T&& declval();

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool truth, class T = void> using enable_if_t = typename enable_if<truth, T>::type;

template <bool, class T, class> struct conditional { using type = T; };
template <class T, class U> struct conditional<false, T, U> { using type = U; };
template <bool truth, class T, class U> using conditional_t = typename conditional<truth, T, U>::type;

// Clang answers each of these itself.
#define __CLYOKE_TEST(name)                                               \
  template <class T> struct name : bool_constant<__##name(T)> {};         \
  template <class T> constexpr bool name##_v = __##name(T);
#define __CLYOKE_RELATION(name)                                           \
  template <class T, class U> struct name : bool_constant<__##name(T, U)> {}; \
  template <class T, class U> constexpr bool name##_v = __##name(T, U);
#define __CLYOKE_CHANGE(name, builtin)                                    \
  template <class T> struct name { using type = builtin(T); };            \
  template <class T> using name##_t = typename name<T>::type;

__CLYOKE_TEST(is_void)
__CLYOKE_TEST(is_integral)
__CLYOKE_TEST(is_floating_point)
__CLYOKE_TEST(is_arithmetic)
__CLYOKE_TEST(is_fundamental)
__CLYOKE_TEST(is_scalar)
__CLYOKE_TEST(is_signed)
__CLYOKE_TEST(is_unsigned)
__CLYOKE_TEST(is_pointer)
__CLYOKE_TEST(is_reference)
__CLYOKE_TEST(is_array)
__CLYOKE_TEST(is_enum)
__CLYOKE_TEST(is_class)
__CLYOKE_TEST(is_empty)
__CLYOKE_TEST(is_const)
__CLYOKE_TEST(is_trivial)
__CLYOKE_TEST(is_trivially_copyable)
__CLYOKE_TEST(is_standard_layout)
__CLYOKE_RELATION(is_same)
__CLYOKE_RELATION(is_base_of)
__CLYOKE_RELATION(is_convertible)
__CLYOKE_CHANGE(remove_const, __remove_const)
__CLYOKE_CHANGE(remove_volatile, __remove_volatile)
__CLYOKE_CHANGE(remove_cv, __remove_cv)
__CLYOKE_CHANGE(remove_reference, __remove_reference_t)
__CLYOKE_CHANGE(remove_pointer, __remove_pointer)
__CLYOKE_CHANGE(remove_extent, __remove_extent)
__CLYOKE_CHANGE(add_pointer, __add_pointer)
__CLYOKE_CHANGE(decay, __decay)
__CLYOKE_CHANGE(make_signed, __make_signed)
__CLYOKE_CHANGE(make_unsigned, __make_unsigned)
__CLYOKE_CHANGE(underlying_type, __underlying_type)

template <class T, class... Rest> struct common_type : decay<T> {};
template <class T, class U, class... Rest>
struct common_type<T, U, Rest...>
    : common_type<decltype(true ? declval<T>() : declval<U>()), Rest...> {};
template <class... T> using common_type_t = typename common_type<T...>::type;

}  // namespace std
