// The part of <clyoke/text.h> that parses numbers. Include that header, not this one.

/// Takes a leading + or - off `rest`, and says whether it was a minus.
static inline bool text_next_sign(Text* rest) {
  const uchar sign = rest->size > 0 ? rest->data[0] : 0;
  if (sign == '+' || sign == '-') *rest = text_from(*rest, 1);
  return sign == '-';
}

/// Takes a decimal integer off the front of `rest`. If none is there, or it does not fit, this
/// gives false and changes nothing.
static inline bool text_next_long(Text* rest, long* value) {
  Text digits = *rest;
  const bool negative = text_next_sign(&digits);
  const ulong limit = (ulong)LONG_MAX + negative;
  ulong magnitude = 0;
  uint used = 0;
  for (; used < digits.size && text_is_digit(digits.data[used]); used++) {
    if (magnitude > LONG_MAX / 10) return false;
    magnitude = magnitude * 10 + (uint)(digits.data[used] - '0');
  }
  if (used == 0 || magnitude > limit) return false;
  *value = as_long(negative ? 0 - magnitude : magnitude);
  *rest = text_from(digits, used);
  return true;
}

/// The number `digits * base^exponent`, on its way from base 10 to base 2.
typedef struct {
  ulong digits;
  long exponent;
  bool negative;
  /// Something other than zeros was cut off the end of `digits`.
  bool inexact;
} TextNumber;

/// Takes an exponent such as e-7 off `rest`; 0 if none is there.
static inline long text_next_exponent(Text* rest) {
  if (rest->size == 0 || (rest->data[0] != 'e' && rest->data[0] != 'E')) return 0;
  Text digits = text_from(*rest, 1);
  const bool negative = text_next_sign(&digits);
  long exponent = 0;
  while (digits.size > 0 && text_is_digit(digits.data[0])) {
    exponent = min(exponent * 10 + (digits.data[0] - '0'), 1L << 40);
    digits = text_from(digits, 1);
    *rest = digits;
  }
  return negative ? -exponent : exponent;
}

static inline bool text_next_decimal(Text* rest, TextNumber* decimal) {
  Text text = *rest;
  TextNumber number = {0, 0, text_next_sign(&text), false};
  bool in_fraction = false;
  uint used = 0;
  for (; used < text.size; used++) {
    const uchar byte = text.data[used];
    if (byte == '.' && !in_fraction) {
      in_fraction = true;
    } else if (!text_is_digit(byte)) {
      break;
    } else if (number.digits < 1000000000000000000UL) {
      number.digits = number.digits * 10 + (uint)(byte - '0');
      number.exponent -= in_fraction;
    } else {
      number.inexact |= byte != '0';
      number.exponent += !in_fraction;
    }
  }
  if (used == (uint)in_fraction) return false;
  *rest = text_from(text, used);
  number.exponent += text_next_exponent(rest);
  *decimal = number;
  return true;
}

/// Changes base with integers alone, because drivers round a float division differently.
static inline TextNumber text_decimal_to_binary(TextNumber number) {
  if (number.digits == 0) return number;
  // 10^e = 5^e * 2^e. Past 10^400 either way, a double is infinite or zero.
  int fives = (int)clamp(number.exponent, -400L, 400L);
  number.exponent = fives - (long)clz(number.digits);
  number.digits <<= clz(number.digits);
  while (fives != 0) {
    const int batch = clamp(fives, -13, 13);
    ulong factor = 1;
    for (uint i = 0; i < abs(batch); i++) factor *= 5;
    const ulong high = batch > 0 ? mul_hi(number.digits, factor) : number.digits / factor;
    const ulong shift = clz(high);
    if (batch > 0) {
      const ulong low = number.digits * factor;
      number.digits = high << shift | low >> (64 - shift);
      number.inexact |= low << shift != 0;
      number.exponent += 64 - (long)shift;
    } else {
      const ulong remainder = (number.digits - high * factor) << shift;
      number.digits = high << shift | remainder / factor;
      number.inexact |= remainder % factor != 0;
      number.exponent -= (long)shift;
    }
    fives -= batch;
  }
  // The lowest bit keeps a value just above a tie from being rounded as one.
  number.digits |= number.inexact;
  return number;
}

/// Takes a number such as -12, .5 or 6.02e23 off the front of `rest`. If none is there, this gives
/// false and changes nothing.
static inline bool text_next_float(Text* rest, float* value) {
  TextNumber number;
  if (!text_next_decimal(rest, &number)) return false;
  number = text_decimal_to_binary(number);
  const float magnitude = ldexp((float)number.digits, (int)clamp(number.exponent, -250L, 100L));
  *value = number.negative ? -magnitude : magnitude;
  return true;
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

static inline bool text_next_double(Text* rest, double* value) {
  TextNumber number;
  if (!text_next_decimal(rest, &number)) return false;
  number = text_decimal_to_binary(number);
  const double magnitude = ldexp((double)number.digits, (int)clamp(number.exponent, -1200L, 1000L));
  *value = number.negative ? -magnitude : magnitude;
  return true;
}
#endif
