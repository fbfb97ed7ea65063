#include "mle/sums.hpp"

#include <algorithm>
#include <cmath>

namespace steinbound::mle {
namespace {

void add_squares(SampleSums& sums, Sum<> squares, double unit) {
  if (squares.high == 0) return;
  if (sums.squares.high == 0 || unit > sums.unit) {
    std::swap(squares, sums.squares);
    std::swap(unit, sums.unit);
  }
  const double ratio = std::min(unit / sums.unit, 1.0);
  sums.squares.add(Sum<>{squares.high * ratio * ratio, squares.low * ratio * ratio});
}

// Adds weight * size^2.
void add_square(SampleSums& sums, double size, double weight) {
  const double unit = unit_for(std::abs(size));
  add_squares(sums, {weight * (size / unit) * (size / unit), 0}, unit);
}

}  // namespace

double unit_for(double size) { return size > 0x1p400 ? 0x1p600 : size < 0x1p-400 ? 0x1p-600 : 1; }

Sum<> SampleSums::mean() const {
  const double high = total.high / count;
  return {high, (std::fma(-high, count, total.high) + total.low) / count};
}

double SampleSums::spread() const { return std::sqrt(squares.value()) * unit; }

void SampleSums::set_spread(double spread) {
  squares = {};
  add_square(*this, spread, 1);
}

// Squared deviations merge as Q = Qa + Qb + (mean_a - mean_b)^2 na nb / (na + nb).
void SampleSums::merge(const SampleSums& other, Extra extra) {
  if (extra == Extra::squares && count > 0 && other.count > 0) {
    const Sum<> ours = mean(), theirs = other.mean();
    add_square(*this, (ours.high - theirs.high) + (ours.low - theirs.low),
               count * other.count / (count + other.count));
  }
  add_squares(*this, other.squares, other.unit);
  count += other.count;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  total.add(other.total);
  logs.add(other.logs);
}

}  // namespace steinbound::mle
