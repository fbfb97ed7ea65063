// From cells to distances. Everything that knows a measure only by its cells (the monitor, the
// sketch, the first pass of an exact distance) compares it through these functions.
#pragma once

#include <algorithm>
#include <cmath>

namespace steinbound {

// An interval that contains a quantity, and the best estimate of that quantity within it.
struct Enclosure {
  double value = 0;
  double lower = 0;
  double upper = 0;

  void add(const Enclosure& other) {
    value += other.value;
    lower += other.lower;
    upper += other.upper;
  }

  void raise_to(const Enclosure& other) {
    value = std::max(value, other.value);
    lower = std::max(lower, other.lower);
    upper = std::max(upper, other.upper);
  }

  // Allows for an error of `slack` either way in a quantity that cannot be negative.
  Enclosure widened(double slack) const {
    return {value, std::max(lower - slack, 0.0), upper + slack};
  }
};

// What is known of a CDF on a cell [a, b).
struct CdfOnCell {
  double before;  // F(a-); F(a) will do where it is known, and is tighter
  double after;   // F(b-)
  double mean;    // the average of F over the cell: before + Σ w (b - z) / (b - a)
};

// Encloses ∫ |F - G| over a cell. The average of |F - G| is at least |the average of F - G|, and
// the two are equal, so that the cell is settled, where F - G cannot change sign. Otherwise |x - y|
// is at most its bilinear interpolant between the CDFs' ends. That has a negative term in x y, and
// since both CDFs rise, the average of F G is at least the product of their averages.
inline Enclosure enclose_area(double width, const CdfOnCell& f, const CdfOnCell& g) {
  const double above = f.after - g.before;
  const double below = g.after - f.before;
  const double lower = width * std::abs(f.mean - g.mean);
  if (above <= 0 || below <= 0) return {lower, lower, lower};
  const auto share = [](const CdfOnCell& c) {
    return c.after > c.before ? std::clamp((c.mean - c.before) / (c.after - c.before), 0.0, 1.0)
                              : 0.0;
  };
  const double p = share(f), q = share(g);
  const double most = (1 - p) * ((1 - q) * std::abs(f.before - g.before) + q * below) +
                      p * ((1 - q) * above + q * std::abs(f.after - g.after));
  const double upper = std::max(lower, width * most);
  return {(lower + upper) / 2, lower, upper};
}

// Encloses sup |F - G| over a cell and its two ends. Give `before` in the same sense for both.
inline Enclosure enclose_gap(const CdfOnCell& f, const CdfOnCell& g) {
  const double lower = std::max(std::abs(f.before - g.before), std::abs(f.after - g.after));
  const double upper = std::max({lower, f.after - g.before, g.after - f.before});
  return {(lower + upper) / 2, lower, upper};
}

}  // namespace steinbound
