#include "mle/capital.hpp"

#include <algorithm>
#include <cmath>

namespace steinbound::mle {

Capitals::Capitals(double n, double mean, double variance, double least,
                   std::span<const double> bets)
    : count(n), gap(mean) {
  // The worst sample's two values lie so far below and above its mean.
  const double below = gap - least, above = below > 0 ? variance / below : 1;
  for (const double bet : bets) {
    const double slope = bet / (1 + bet * gap);
    const double logs = above * std::log1p(-slope * below) + below * std::log1p(slope * above);
    bases.push_back(count * logs / (below + above));
    slopes.push_back(slope);
  }
}

// The logarithm is convex in d, so Newton's steps from beyond the root stay beyond it.
double Capitals::distance(std::span<const double> weights, double level) const {
  double d = gap;
  for (std::size_t j = 0; j < bases.size(); ++j) {  // where one bet is enough
    d = std::min(d, -std::expm1((bases[j] + std::log(weights[j]) - level) / count) / slopes[j]);
  }
  for (int step = 0; step < 100; ++step) {
    double sum = 0, growth = 0;
    for (std::size_t j = 0; j < bases.size(); ++j) {
      if (weights[j] == 0) continue;
      const double log = bases[j] - count * std::log1p(-slopes[j] * d) - level;
      const double term = log < -50 ? 0 : weights[j] * std::exp(log);
      sum += term;
      growth += term * count * slopes[j] / (1 - slopes[j] * d);
    }
    if (!(sum > 1 + 1e-7 && std::isfinite(growth))) break;
    d -= std::log(sum) * sum / growth;
  }
  return d;
}

}  // namespace steinbound::mle
