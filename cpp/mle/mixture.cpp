#include "mle/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace steinbound::mle {
namespace {

// Where a mean is cut off, so that it stands for 0 or infinity and no quotient overflows.
constexpr double kLeast = 1e-280, kMost = 1e280;

// ln Γ(x) less Stirling's formula.
double stirling_error(double x) {
  if (x < 16)
    return std::log(std::tgamma(x) * std::exp(x) / std::sqrt(2 * std::numbers::pi) /
                    std::pow(x, x - 0.5));
  const double v = 1 / x / x;
  return (1.0 / 12 - v * (1.0 / 360 - v * (1.0 / 1260 - v / 1680))) / x;
}

// ln of Γ(a + k) a^a e^μ / (Γ(a) (a + μ)^(a + k)). Its factors are huge and their product is not,
// so it is rearranged around a divergence whose error is that of rounding k - μ.
double gamma_term(double k, double mean, double a) {
  const double excess = k - mean, relative = excess / (a + mean);
  const double ratio = relative > -0.5 ? std::log1p(relative) : std::log((a + k) / (a + mean));
  const double divergence = (a + k) * ratio - excess;
  if (k == 0) return divergence;
  return divergence - std::log1p(k / a) / 2 + stirling_error(a + k) - stirling_error(a);
}

}  // namespace

double CountMixture::term(std::size_t rung, double theta) const {
  const double worth = worths[rung], mean = std::clamp(theta * size, kLeast, kMost);
  if (prior == Conjugate::gamma) return gamma_term(count, mean, worth);
  if (prior == Conjugate::inverse_gamma) {
    return gamma_term(count, mean, worth) + std::log((worth + count) / (worth + mean));
  }
  const double share = worth / size, events = gamma_term(count, mean, share * mean);
  if (prior == Conjugate::gamma_by_size) return events;
  const double rest = std::max((1 - theta) * size, kLeast);
  return events + gamma_term(size - count, rest, share * rest) - gamma_term(size, size, worth);
}

double CountMixture::log_evidence(double theta) const {
  double largest = term(0, theta), sum = weights[0];
  for (std::size_t rung = 1; rung < worths.size(); ++rung) {
    const double next = term(rung, theta), scale = std::exp(-std::abs(next - largest));
    sum = next > largest ? sum * scale + weights[rung] : sum + scale * weights[rung];
    largest = std::max(largest, next);
  }
  return largest + std::log(sum);
}

}  // namespace steinbound::mle
