#include "stein/discrepancy.hpp"

#include <algorithm>
#include <cmath>

#include "base/fork_join.hpp"
#include "base/interrupt.hpp"
#include "base/rows.hpp"
#include "base/sum.hpp"
#include "stein/rounds.hpp"

namespace steinbound::stein {
namespace {

// The columns whose sums a task keeps at once.
constexpr std::size_t kStrip = 1024;

// Σ weights[i] term(i d + j, j) for each coordinate j.
template <class Term>
std::vector<double> coordinate_means(const ScoredPoints& points, Term term) {
  const std::size_t d = points.dimension();
  std::vector<double> means(d);
  for (std::size_t i = 0; i < points.weights.size(); ++i) {
    const double weight = points.weights[i];
    for (std::size_t j = 0; j < d; ++j) means[j] += weight * term(i * d + j, j);
  }
  return means;
}

// Taken about the first point, so that an offset costs no digits and a constant has no spread.
std::vector<double> mean_from_first(const ScoredPoints& points) {
  return coordinate_means(points, [x = points.x](auto at, auto j) { return x[at] - x[j]; });
}

}  // namespace

std::vector<double> natural_scales(const ScoredPoints& points) {
  const std::vector<double> means = mean_from_first(points);
  std::vector<double> scales = coordinate_means(
      points, [&, x = points.x](auto at, auto j) { return std::abs(x[at] - x[j] - means[j]); });
  const std::vector<double> slopes =
      coordinate_means(points, [&](auto at, auto) { return std::abs(points.score[at]); });
  for (std::size_t j = 0; j < scales.size(); ++j) {
    if (slopes[j] != 0) scales[j] = std::sqrt(scales[j]) / std::sqrt(slopes[j]);
    if (!std::isfinite(scales[j] + slopes[j])) scales[j] = NAN;
  }
  return scales;
}

Discrepancy::Discrepancy(const ScoredPoints& points, std::span<const double> scales)
    : n_(points.weights.size()),
      d_(points.dimension()),
      data_(parts_of(n_, kPanel) * d_),
      weights_(points.weights.begin(), points.weights.end()) {
  std::vector<double> centres = mean_from_first(points);
  for (std::size_t j = 0; j < d_; ++j) centres[j] += points.x[j];
  for (std::size_t i = 0; i < n_; ++i) {
    PanelCoordinate* const panel = &data_[i / kPanel * d_];
    for (std::size_t j = 0; j < d_; ++j) {
      panel[j].x[i % kPanel] = (points.x[i * d_ + j] - centres[j]) / scales[j];
      panel[j].score[i % kPanel] = points.score[i * d_ + j] * scales[j];
    }
  }
}

std::vector<double> Discrepancy::run_sums(std::span<const std::size_t> ends,
                                          std::size_t workers) const {
  // A task is a band of rows from one run, against its own and all later columns. A band stays in
  // the cache, and is a small share of the whole, since its own square is computed in full.
  const std::size_t height =
      kPanel * std::clamp<std::size_t>(std::min(2048 / d_, n_ / (8 * kPanel)), 1, 8);
  struct RowBand {
    PointRange rows;
    std::size_t run;
  };
  std::vector<RowBand> bands;
  const std::size_t runs = ends.size();
  for (std::size_t row = 0, run = 0; row < n_; row = bands.back().rows.end) {
    while (ends[run] <= row) ++run;
    bands.push_back({{row, std::min((row / height + 1) * height, ends[run])}, run});
  }

  const auto add_rows = simd::kernels<DiscrepancyKernels>().add_rows;
  std::vector<Sum<>> parts(bands.size() * runs);
  fork_join(workers, bands.size(), [&](std::size_t, std::size_t task) {
    auto [rows, run] = bands[task];
    for (std::size_t first = rows.first / kPanel * kPanel; first < n_; first += kStrip) {
      check_interrupt();
      const std::size_t end = std::min(first + kStrip, n_);
      alignas(64) double sums[kStrip];
      std::fill_n(sums, parts_of(end - first, kPanel) * kPanel, 0.0);
      add_rows(panels(), rows, {first, end}, sums);
      // The band's own square is halved, as the transpose is added below.
      for (std::size_t j = std::max(first, rows.first); j < rows.end; ++j) sums[j - first] /= 2;
      for (std::size_t j = std::max(first, rows.first); j < end;) {
        while (ends[run] <= j) ++run;
        double total = 0;
        for (; j < std::min(end, ends[run]); ++j) total += weights_[j] * sums[j - first];
        parts[task * runs + run].add(total);
      }
    }
  });

  std::vector<double> table(runs * runs);
  for (std::size_t task = 0; task < bands.size(); ++task) {
    for (std::size_t own = bands[task].run, run = own; run < runs; ++run) {
      table[own * runs + run] += parts[task * runs + run].value();
      table[run * runs + own] += parts[task * runs + run].value();
    }
  }
  return table;
}

std::vector<std::int64_t> Discrepancy::thin(std::size_t size, std::size_t workers) const {
  // k(x, x) / 2 + Σ k(x, chosen), times the common weight.
  std::vector<double> costs(data_.size() / d_ * kPanel, static_cast<double>(d_));
  for (std::size_t first = 0; first < n_; first += kPanel) {
    for (const PanelCoordinate& coordinate : std::span(&data_[first / kPanel * d_], d_)) {
      for (std::size_t i = 0; i < kPanel; ++i) {
        costs[first + i] += coordinate.score[i] * coordinate.score[i];
      }
    }
  }
  for (double& cost : costs) cost *= weights_[0] / 2;

  const auto add_rows = simd::kernels<DiscrepancyKernels>().add_rows;
  // A task takes some ten microseconds, and a round of four or more is worth another thread.
  const std::size_t width = kPanel * (1 + (std::size_t{1} << 11) / (d_ + 4));
  std::vector<std::size_t> cheapest(parts_of(n_, width));
  std::vector<std::int64_t> chosen;
  PointRange last{0, 0};
  const auto add_last = [&](std::size_t task) {
    const std::size_t first = task * width, end = std::min(first + width, n_);
    add_rows(panels(), last, {first, end}, &costs[first]);
    double least = HUGE_VAL;
    cheapest[task] = first;
    for (std::size_t j = first; j < end; ++j) {
      if (costs[j] < least) [[unlikely]] {
        least = costs[cheapest[task] = j];
      }
    }
  };
  const auto choose = [&] {
    const std::size_t best = std::ranges::min(cheapest, {}, [&](auto j) { return costs[j]; });
    if (!std::isfinite(costs[best])) return false;
    chosen.push_back(static_cast<std::int64_t>(best));
    last = {best, best + 1};
    return chosen.size() < size;
  };
  in_rounds(std::min(workers, 1 + cheapest.size() / 4), cheapest.size(), add_last, choose);
  return chosen;
}

}  // namespace steinbound::stein
