#include "mle/node_moments.hpp"

#include <cmath>

#include "base/sum.hpp"

namespace steinbound::mle {
namespace {

// The third absolute moment has a kink at the mean, and needs fewer digits than the others.
constexpr double kThirdMomentWorth = 1e-6;

using Pair = double __attribute__((vector_size(16)));

Pair magnitude(Pair x) { return x < 0 ? -x : x; }

}  // namespace

NodeMoments node_moments(std::span<const double> values, std::span<const double> weights,
                         std::span<const Probes> probes, std::span<double> errors,
                         std::span<double> sizes) {
  const std::size_t panels = errors.size(), width = values.size() / panels;
  const auto expectation = [&](auto of) {
    Sum<> total;
    for (std::size_t first = 0; first < values.size(); first += width) {
      double part = 0;
      for (std::size_t i = first; i < first + width; ++i) part += weights[i] * of(values[i]);
      total.add(part);
    }
    return total.value();
  };
  NodeMoments found;
  const double mean = found.mean = expectation([](double y) { return y; });
  const double spread = std::sqrt(expectation([&](double y) { return (y - mean) * (y - mean); }));
  found.std = spread > 1e-100 ? spread : 0;
  const double scale = found.std > 0 ? 1 / spread : 0;
  // A spread that is lost in the rounding of the mean needs no digits.
  const double share = found.std > 0 ? spread / (spread + 1e-3 * std::abs(mean)) : 0;
  const double worth[] = {1, share, share * share, share * share * share * kThirdMomentWorth};

  Sum<> third;
  for (std::size_t panel = 0; panel < panels; ++panel) {
    Pair probed[4][2] = {};
    double size[4] = {};
    for (std::size_t i = panel * width; i < (panel + 1) * width; ++i) {
      const double u = (values[i] - mean) * scale, first = weights[i] * u, second = first * u;
      const double terms[] = {weights[i], first, second, second * std::abs(u)};
      const Pair low{probes[i][0], probes[i][1]}, high{probes[i][2], probes[i][3]};
      for (int k = 0; k < 4; ++k) {
        size[k] += std::abs(terms[k]);
        probed[k][0] += terms[k] * low, probed[k][1] += terms[k] * high;
      }
    }
    errors[panel] = sizes[panel] = 0;
    for (int k = 0; k < 4; ++k) {
      const Pair both = magnitude(probed[k][0]) + magnitude(probed[k][1]);
      const double error = both[0] + both[1];
      (k < 3 ? found.lower_errors : found.third_error) += error;
      errors[panel] += worth[k] * error;
      sizes[panel] += worth[k] * size[k];
    }
    third.add(size[3]);
  }
  found.third = third.value();
  return found;
}

}  // namespace steinbound::mle
