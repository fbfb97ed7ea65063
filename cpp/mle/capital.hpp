// What bets against a mean have won at least, on values of a known mean and variance.
#pragma once

#include <span>
#include <vector>

namespace steinbound::mle {

// The values y are at least `least`, which is at least 0, and their mean is `gap`. Against the mean
// gap - d, a bet b has the capital Π (1 + b y) / (1 + b (gap - d)). Its logarithm is at least
// base - count ln(1 - slope d), which it equals if the values are `least` and one other.
struct Capitals {
  Capitals(double count, double gap, double variance, double least, std::span<const double> bets);

  // A d at which the logarithm of their weighted sum is at least `level`, or else `gap`.
  double distance(std::span<const double> weights, double level) const;

  double count;
  double gap;
  std::vector<double> bases;
  std::vector<double> slopes;
};

}  // namespace steinbound::mle
