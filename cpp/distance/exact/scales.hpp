// Two ways to turn the masses of both sides into heights of D = F - G without losing digits: in
// whole numbers for plain samples, and in twice the precision for weighted ones.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

#include "base/sum.hpp"
#include "distance/exact/side.hpp"

namespace steinbound::exact {

// D times the least common multiple of the two sizes.
class Counting {
 public:
  static constexpr bool kWeighted = false;
  using Level = std::int64_t;

  Counting(std::size_t u, std::size_t v) {
    const std::size_t common = std::gcd(u, v);
    jumps_ = {static_cast<Level>(v / common), -static_cast<Level>(u / common)};
    unit_ = static_cast<double>(u / common * v);
  }

  static Level left_end() { return 0; }
  static Level right_end() { return 0; }
  static double height(Level level) { return static_cast<double>(level); }
  double unit() const { return unit_; }
  // What one point of a side adds to the height.
  Level jump(std::size_t side) const { return jumps_[side]; }

 private:
  std::array<Level, 2> jumps_;
  double unit_;
};

// D times the product of the two total weights, scaled by a power of two to be near 2^40, so that
// areas under subnormal data keep their digits.
class Weighing {
 public:
  static constexpr bool kWeighted = true;

  // Each side's weight on the left of a place or, negated, on its right. Masses are summed from the
  // lighter end, so that a tiny weight on a far point keeps its digits.
  struct Level {
    std::array<Sum<>, 2> masses;
    bool from_right = false;
  };

  Weighing(Sum<> u, Sum<> v) : half_(u.value() * v.value()), totals_{u.value(), v.value()} {
    const double scale = std::ldexp(1.0, 40 - std::ilogb(half_));
    factors_ = {Sum<>{v.high * scale, v.low * scale}, Sum<>{-u.high * scale, -u.low * scale}};
    unit_ = half_ * scale;
  }

  static Level left_end() { return {}; }
  static Level right_end() { return {{}, true}; }
  double unit() const { return unit_; }
  double jump(std::size_t side) const { return factors_[side].value(); }

  double height(const Level& level) const {
    const Sum<> u = product(level.masses[0], factors_[0]),
                v = product(level.masses[1], factors_[1]);
    return (u.high + v.high) + (u.low + v.low);
  }

  // Given the first and last levels, fills those between. mass(side, i) lies between i and i + 1.
  template <class Mass>
  void fill(std::span<Level> levels, Mass mass) const {
    const std::size_t last = levels.size() - 1;
    if (last == 0) return;
    std::size_t done = 0;
    for (Level level = levels[0]; !level.from_right && done + 1 < last; levels[++done] = level) {
      for (std::size_t side : {0, 1}) level.masses[side].add(mass(side, done));
      const double passed = level.masses[0].high * totals_[1] + level.masses[1].high * totals_[0];
      if (passed >= half_ && levels[last].from_right) break;
    }
    Level level = levels[last];
    for (std::size_t i = last - 1; i > done; levels[i--] = level) {
      for (std::size_t side : {0, 1}) {
        const Sum<> taken = mass(side, i);
        level.masses[side].add(Sum<>{-taken.high, -taken.low});
      }
    }
  }

 private:
  static Sum<> product(const Sum<>& a, const Sum<>& b) {
    const double high = a.high * b.high;
    return {high, std::fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.value())};
  }

  double half_;
  std::array<double, 2> totals_;
  std::array<Sum<>, 2> factors_;
  double unit_;
};

// A stretch of the line, with the level just left of each of its ends.
template <class Scale>
struct Passage {
  LineSpan extent;
  typename Scale::Level before, after;
};

}  // namespace steinbound::exact
