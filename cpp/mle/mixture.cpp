#include "mle/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace steinbound::mle {
namespace {

// Where a mean is cut off, so that it stands for 0 or infinity and no quotient overflows.
constexpr double kLeast = 1e-150, kMost = 1e150;

// ln Γ(x) less Stirling's formula. The series is off by under 1e-10, which the caller allows for.
double stirling_error(double x) {
  if (x < 6)
    return std::lgamma(x) - (x - 0.5) * std::log(x) + x - std::log(2 * std::numbers::pi) / 2;
  const double r = 1 / x, v = r * r;
  return r * (1.0 / 12 - v * (1.0 / 360 - v * (1.0 / 1260 - v / 1680)));
}

// For k events, the mean μ and a gamma prior of shape a, the ratio is
// Γ(a + k) a^a e^μ / (Γ(a) (a + μ)^(a + k)). Its factors are huge and their product is not, so its
// logarithm is taken as `gain` less `cost`. The error is then that of rounding k - μ.
double gain(double k, double mean, double a) {
  const double excess = k - mean, relative = excess / (a + mean);
  return (a + k) * (relative > -0.5 ? std::log1p(relative) : std::log((a + k) / (a + mean))) -
         excess;
}

double cost(double k, double a) {
  return k == 0 ? 0 : std::log(1 + k / a) / 2 + stirling_error(a) - stirling_error(a + k);
}

}  // namespace

CountMixture::CountMixture(PriorKind prior, double count, double size,
                           std::span<const double> worths, std::span<const double> weights)
    : prior_(prior), count_(count), size_(size) {
  for (std::size_t j = 0; j < worths.size(); ++j) {
    const double constant = prior == PriorKind::beta            ? cost(size, worths[j])
                            : prior == PriorKind::gamma_by_size ? 0
                                                                : -cost(count, worths[j]);
    rungs_.push_back({worths[j], weights[j], constant});
  }
}

double CountMixture::term(std::size_t rung, double theta) const {
  const double worth = rungs_[rung].worth, constant = rungs_[rung].constant;
  const auto by_size = [&](double k, double share) {
    const double mean = std::clamp(share * size_, kLeast, kMost), a = worth / size_ * mean;
    return gain(k, mean, a) - cost(k, a);
  };
  if (prior_ == PriorKind::gamma_by_size) return by_size(count_, theta);
  if (prior_ == PriorKind::beta) {
    return by_size(count_, theta) + by_size(size_ - count_, 1 - theta) + constant;
  }
  const double mean = std::min(theta * size_, kMost), plain = gain(count_, mean, worth) + constant;
  return prior_ == PriorKind::gamma ? plain : plain + std::log((worth + count_) / (worth + mean));
}

double CountMixture::log_evidence(double theta) const {
  double largest = term(0, theta), sum = rungs_[0].weight;
  for (std::size_t rung = 1; rung < rungs(); ++rung) {
    const double next = term(rung, theta), scale = std::exp(-std::abs(next - largest));
    sum = next > largest ? sum * scale + rungs_[rung].weight : sum + scale * rungs_[rung].weight;
    largest = std::max(largest, next);
  }
  return largest + std::log(sum);
}

}  // namespace steinbound::mle
