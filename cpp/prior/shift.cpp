#include "prior/shift.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "prior/chains.hpp"
#include "prior/kernels.hpp"
#include "prior/order.hpp"
#include "simd/fork_join.hpp"

namespace steinbound::prior {
namespace {

// Neighbouring parameters often share cache lines, so one worker takes a run of them.
constexpr std::size_t kParametersATask = 16;

// What all the parameters share.
struct Weights {
  explicit Weights(Weighting weighting)
      : excess(weighting.excess), chains(weighting.chains), bridge(excess.size()) {
    const double size = static_cast<double>(excess.size());
    variance = size * simd::kernels<DrawKernels>().dot(excess, excess.data());
    for (std::size_t i = 0; i < bridge.size(); ++i) {
      const double share = static_cast<double>(i) / size;
      bridge[i] = std::sqrt(2 / std::numbers::pi * share * (1 - share));
    }
  }

  std::span<const double> excess;
  std::size_t chains;
  // S Σ w² - 1, without its cancellation.
  double variance;
  // The mean size of a Brownian bridge at i / S.
  std::vector<double> bridge;
};

class Worker {
 public:
  Shift measure(const simd::Values& draws, const Weights& weights) {
    const DrawKernels& kernels = simd::kernels<DrawKernels>();
    const std::size_t size = draws.size;
    x_.resize(size);
    witness_.resize(size);
    const double range = kernels.to_unit(draws.read(x_.data()), x_.data()).range;
    if (!(range > 0)) return {range, range, range, range, range};
    const ChainSummary spread = chains_.summarise(x_, weights.chains);

    // `gap` is the new CDF less the old one. The witness h is the 1-Lipschitz function whose mean
    // the weights raise the most, and they raise it by the distance.
    const std::span<const std::uint64_t> order = order_.of(x_);
    const double *x = x_.data(), *excess = weights.excess.data(), *bridge = weights.bridge.data();
    double* witness = witness_.data();
    double gap = 0, previous = 0, h = 0, h_total = 0, distance = 0, floor = 0;
    for (std::size_t rank = 0; rank < size; ++rank) {
      const std::uint32_t i = Order::index(order[rank]);
      const double step = x[i] - previous;
      distance += step * std::abs(gap);
      floor += step * bridge[rank];
      h -= std::copysign(step, gap);
      h_total += h;
      witness[i] = h;
      previous = x[i];
      gap += excess[i];
    }

    // A draw's influence on the distance is S w (h - Σ w h) - (h - mean h). As Σ w h is mean h plus
    // the distance, that is S excess (h - Σ w h), less a constant.
    const double count = static_cast<double>(size);
    kernels.weigh(witness_, excess, h_total / count + distance);
    const ChainSummary influence = chains_.summarise(witness_, weights.chains);
    return {
        range * distance,
        range * (count * influence.sd / std::sqrt(influence.effective)),
        range * (floor * std::sqrt(weights.variance / std::min(count, spread.effective))),
        range * kernels.dot(x_, excess),
        range * spread.sd,
    };
  }

 private:
  // The draws, moved and scaled onto [0, 1].
  std::vector<double> x_;
  std::vector<double> witness_;
  Order order_;
  Chains chains_;
};

}  // namespace

void measure_shifts(std::span<const simd::Values> parameters, Weighting weighting,
                    std::size_t workers, std::span<Shift> out) {
  const Weights weights(weighting);
  const std::size_t run = std::clamp(parameters.size() / workers, std::size_t{1}, kParametersATask);
  std::vector<Worker> pool(workers);
  const auto measure_run = [&](std::size_t worker, std::size_t task) {
    for (std::size_t i = task * run; i < std::min((task + 1) * run, parameters.size()); ++i) {
      out[i] = pool[worker].measure(parameters[i], weights);
    }
  };
  simd::fork_join(workers, (parameters.size() + run - 1) / run, measure_run);
}

void measure_means(std::span<const simd::Values> series, std::size_t chains, std::span<Mean> out) {
  Chains summariser;
  std::vector<double> x;
  for (std::size_t i = 0; i < series.size(); ++i) {
    x.resize(series[i].size);
    const auto [least, range] =
        simd::kernels<DrawKernels>().to_unit(series[i].read(x.data()), x.data());
    const ChainSummary summary = summariser.summarise(x, chains);
    out[i] = {least + range * summary.mean, range * (summary.sd / std::sqrt(summary.effective))};
  }
}

}  // namespace steinbound::prior
