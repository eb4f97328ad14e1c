#pragma once

namespace clyoke {

/// What a file's unambiguous numbers show about its commas and points. It settles 1,234 and 1.234.
struct NumberStyle {
  struct Use {
    bool as_decimal_mark = false;
    bool between_thousands = false;

    void add(const Use& other) {
      as_decimal_mark |= other.as_decimal_mark;
      between_thousands |= other.between_thousands;
    }
  };
  Use comma;
  Use point;
  /// The file is of a kind that often has decimal commas, so a point may set off thousands.
  bool may_be_continental = false;

  void add(const NumberStyle& other) {
    comma.add(other.comma);
    point.add(other.point);
  }

  /// Whether 1.234 cannot simply be taken as a decimal.
  bool doubts_points() const {
    return comma.as_decimal_mark || (may_be_continental && !point.as_decimal_mark);
  }
};

}  // namespace clyoke
