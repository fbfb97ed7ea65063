#include "prior/shift.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/fork_join.hpp"
#include "base/prefetch.hpp"
#include "base/rows.hpp"
#include "prior/chains.hpp"
#include "prior/kernels.hpp"
#include "prior/order.hpp"

namespace steinbound::prior {
namespace {

// Neighbouring parameters often share cache lines, so a task is a run of them, which is read a few
// draws at a time into a buffer that stays in the cache.
constexpr std::size_t kParametersATask = 8, kDrawsARead = 64, kValuesATask = 1 << 16;
// How far ahead the walk through the sorted draws fetches them.
constexpr std::size_t kFetchAhead = 24;

// What all the parameters share.
struct SharedWeights : Weighting {
  explicit SharedWeights(Weighting weighting) : Weighting(weighting), bridge(excess.size()) {
    const double size = static_cast<double>(excess.size());
    variance = size * simd::kernels<DrawKernels>().dot(excess, excess.data());
    for (std::size_t i = 0; i < bridge.size(); ++i) {
      const double share = static_cast<double>(i) / size;
      bridge[i] = std::sqrt(2 / std::numbers::pi * share * (1 - share));
    }
  }

  // S Σ w² - 1, without its cancellation.
  double variance;
  // The mean size of a Brownian bridge at i / S.
  std::vector<double> bridge;
};

// The noise floor of independent draws whose old weights b differ. The gap at a rank is then
// Σ b_i e_i (1{i is below} - B), for independent e and the old mass B below.
double uneven_floor(std::span<const double> x, std::span<const std::uint64_t> order,
                    const SharedWeights& weights) {
  const double squares = simd::kernels<DrawKernels>().dot(weights.old, weights.old.data());
  double mass = 0, below = 0, previous = 0, floor = 0;
  for (std::uint64_t entry : order) {
    const std::uint32_t i = Order::index(entry);
    const double variance = below * (1 - 2 * mass) + squares * mass * mass;
    floor += (x[i] - previous) * std::sqrt(std::max(variance, 0.0));
    previous = x[i];
    mass += weights.old[i];
    below += weights.old[i] * weights.old[i];
  }
  return floor * std::sqrt(2 / std::numbers::pi / squares);
}

class ShiftMeter {
 public:
  void measure(std::span<const Values> run, const SharedWeights& weights, Shift* out) {
    const std::size_t size = weights.excess.size();
    buffer_.resize(run.size() * size);
    const bool strided = run.size() > 1 && std::abs(run[0].stride) > std::ptrdiff_t{sizeof(double)};
    for (std::size_t first = 0; strided && first < size; first += kDrawsARead) {
      for (std::size_t i = 0; i < run.size(); ++i) {
        run[i]
            .slice(first, std::min(kDrawsARead, size - first))
            .copy_to(&buffer_[i * size + first]);
      }
    }
    for (std::size_t i = 0; i < run.size(); ++i) {
      const std::span<double> room(&buffer_[strided ? i * size : 0], size);
      out[i] = measure_one(strided ? room : run[i].read(room.data()), room, weights);
    }
  }

 private:
  // `unit` gets the draws, moved and scaled onto [0, 1].
  Shift measure_one(std::span<const double> draws, std::span<double> unit,
                    const SharedWeights& weights) {
    const DrawKernels& kernels = simd::kernels<DrawKernels>();
    const std::size_t size = draws.size();
    witness_.resize(size);
    const double range = kernels.to_unit(draws, unit.data()).range;
    if (!(range > 0)) return {range, range, range, range, range};
    const ChainSummary spread = chains_.summarise(unit, weights.chains);

    // `gap` is the new CDF less the old one. The witness h is the 1-Lipschitz function whose mean
    // the weights raise the most, and they raise it by the distance.
    const std::span<const std::uint64_t> order = order_.of(unit);
    const double *x = unit.data(), *excess = weights.excess.data(), *bridge = weights.bridge.data();
    double* witness = witness_.data();
    double gap = 0, previous = 0, h = 0, h_total = 0, distance = 0, floor = 0;
    for (std::size_t rank = 0; rank < size; ++rank) {
      if (size > kValuesATask && rank + kFetchAhead < size) {
        check_interrupt_at(rank);
        const std::uint32_t later = Order::index(order[rank + kFetchAhead]);
        prefetch(x + later);
        prefetch(excess + later);
        prefetch<Fetch::to_write>(witness + later);
      }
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

    // With old weights b, a draw's influence on the distance is S w (h - Σ w h) - S b (h - Σ b h).
    // As Σ w h is Σ b h plus the distance, that is S excess (h - Σ w h) - S b distance.
    const double count = static_cast<double>(size);
    const std::span<const double> old = weights.old;
    const double h_mean = old.empty() ? h_total / count : kernels.dot(old, witness);
    kernels.weigh(witness_, excess, h_mean + distance);
    double sd = spread.sd;
    if (!old.empty()) {
      const double mean = kernels.dot(old, x);
      double variance = 0;
      for (std::size_t i = 0; i < size; ++i) {
        witness[i] -= old[i] * distance;
        variance += old[i] * (x[i] - mean) * (x[i] - mean);
      }
      sd = std::sqrt(variance * count / (count - 1));
      floor = uneven_floor(unit, order, weights);
    }
    const ChainSummary influence = chains_.summarise(witness_, weights.chains);
    return {
        range * distance,
        range * (count * influence.sd / std::sqrt(influence.effective)),
        range * (floor * std::sqrt(weights.variance / std::min(count, spread.effective))),
        range * kernels.dot(unit, excess),
        range * sd,
    };
  }

  std::vector<double> buffer_, witness_;
  Order order_;
  Chains chains_;
};

}  // namespace

void measure_shifts(std::span<const Values> parameters, Weighting weighting, std::size_t workers,
                    std::span<Shift> out) {
  const SharedWeights weights(weighting);
  const std::size_t most = std::min(kParametersATask, kValuesATask / weighting.excess.size());
  const std::size_t run = std::max(std::size_t{1}, std::min(parameters.size() / workers, most));
  std::vector<ShiftMeter> pool(workers);
  const auto measure_run = [&](std::size_t worker, std::size_t task) {
    const std::size_t first = task * run, count = std::min(run, parameters.size() - first);
    pool[worker].measure(parameters.subspan(first, count), weights, &out[first]);
  };
  fork_join(workers, parts_of(parameters.size(), run), measure_run);
}

void measure_means(std::span<const Values> series, std::size_t chains, std::span<ChainMean> out) {
  Chains summariser;
  std::vector<double> x;
  for (std::size_t i = 0; i < series.size(); ++i) {
    check_interrupt();
    x.resize(series[i].size);
    const auto [least, range] =
        simd::kernels<DrawKernels>().to_unit(series[i].read(x.data()), x.data());
    const ChainSummary summary = summariser.summarise(x, chains);
    out[i] = {least + range * summary.mean, range * (summary.sd / std::sqrt(summary.effective)),
              summary.effective};
  }
}

}  // namespace steinbound::prior
