// z = Σe / √j with weight 1 / j, against a normal law with the long-run variance. That is estimated
// by recursive batch means: a batch starts at each perfect square, and with U the sum of the
// current batch's l increments and b the mean of all, the estimate is Σ (U - l b)² / Σ l.
#pragma once

#include "stream/paths/increments.hpp"

namespace steinbound::stream {
namespace {

template <bool EstimatesMean>
struct Stationary : PathDefaults {
  static constexpr std::string_view kKind = "stationary";
  static constexpr Scaling kScaling = Scaling::by_data;
  static constexpr bool kEstimatesMean = EstimatesMean;
  static constexpr int kIdleRound = EstimatesMean + 1;

  // kAnchor is Σe where the last batch ended, so that U = Σe - kAnchor.
  enum { kSum = kDeviations + EstimatesMean, kSquares, kAnchor, kBatchSquares, kBatchMoments };
  static constexpr auto kSlots = [] {
    std::array<Slot, kBatchMoments + 1> slots{{{Fold::maximum, 0}, {Fold::sum, 0}}};
    slots[kSum] = {Fold::sum, EstimatesMean};
    slots[kSquares] = {Fold::sum, EstimatesMean, true};
    slots[kAnchor] = {Fold::latest, EstimatesMean + 1};
    slots[kBatchSquares] = {Fold::sum, EstimatesMean + 2, true};
    slots[kBatchMoments] = {Fold::sum, EstimatesMean + 2};
    return slots;
  }();

  template <int Round>
  static void scan(const Lanes<Stationary>& b, PathBlock& block) {
    if constexpr (Round < EstimatesMean + 1) {
      scan_increments<EstimatesMean, true, Round>(b, block);
    } else if (const double length_at_middle = within_one_batch(b, block)) [[likely]] {
      if constexpr (Round == kIdleRound) {
        block.own[kAnchor] = kNoTerm;
      } else {
        const auto sum = b.template rises<kSum>(b.before(kSum) - b.before(kAnchor));
        b.template total<kBatchSquares, kBatchMoments>(block, [&](std::size_t i) {
          const Batch u = sum(i);
          return std::array{u, u, u, b.offset(i) + length_at_middle};
        });
      }
    } else {
      const auto length = batch_lengths(b);
      const auto sum = b.template totals<kSum>();
      if constexpr (Round == kIdleRound) {
        Batch earlier = b.template start<kSum>();
        b.template scan<kAnchor>(block, [&](std::size_t i) {
          const Batch previous = std::exchange(earlier, sum(i));
          return std::array{xsimd::select(length(i) == Batch(1.0), previous, Batch(kNoTerm))};
        });
      } else {
        const auto anchor = b.template totals<kAnchor>();
        b.template scan<kBatchSquares, kBatchMoments>(block, [&](std::size_t i) {
          const Batch u = sum(i) - anchor(i);
          return std::array{u, u * length(i)};
        });
      }
    }
  }

  // The l of the block's middle, if the block is whole and no batch starts in it. Otherwise 0.
  static double within_one_batch(const Lanes<Stationary>& b, const PathBlock& block) {
    const double root = whole_root(b.greatest_index());
    return block.count == kBlock && root * root < block.first ? b.middle() - root * root + 1 : 0;
  }

  // l = j - floor(√j)² + 1. Once batches are longer than a block, it holds one square at most.
  static auto batch_lengths(const Lanes<Stationary>& b) {
    const double root = whole_root(b.least_index());
    return [&b, root](std::size_t i) {
      const Batch j = b.index(i);
      const Batch m = root < kMiddle ? xsimd::floor(xsimd::sqrt(j))
                                     : xsimd::select(j >= (root + 1) * (root + 1), Batch(root + 1),
                                                     Batch(root));
      return xsimd::fnma(m, m, j) + 1;
    };
  }

  static double whole_root(double j) {
    const double root = std::floor(std::sqrt(j));
    return root * root > j ? root - 1 : root;
  }

  static void emit(const Lanes<Stationary>& b, Emission& out) {
    emit_scaled_sums<EstimatesMean, kSum>(b, out);
  }

  static Estimates estimate(const Totals& totals, double j, const Parameters& parameters) {
    // Σ l and Σ l² over the m whole batches, of lengths 3, 5, ..., and the r terms of the last.
    const double m = whole_root(j) - 1, r = j - m * (m + 2);
    const double m1 = m * (m + 1) / 2, m2 = m1 * (2 * m + 1) / 3, m3 = m1 * m1;
    const double lengths = 2 * m2 + 3 * m1 + m + r * (r + 1) / 2;
    const double squares = (8 * m3 + 18 * m2 + 13 * m1 + 3 * m) / 3 + r * (r + 1) * (2 * r + 1) / 6;

    const double b = totals[kSum].value() / j, raw = totals[kBatchSquares].value();
    const double centred = raw - 2 * b * totals[kBatchMoments].value() + b * b * squares;
    Estimates estimates{.partial_sum = totals[kSum].value()};
    if (EstimatesMean) estimates.mean = totals[kDeviations].value() / (j + 1);
    estimates.variance = std::max(totals[kSquares].value() / j - (EstimatesMean ? 0 : b * b), 0.0);
    // What is left of a constant stream is rounding alone.
    estimates.long_run_variance = centred > 16 * kScanError * raw ? centred / lengths : 0;
    estimates.unit = parameters.factor * std::sqrt(estimates.long_run_variance);
    return estimates;
  }
};

}  // namespace
}  // namespace steinbound::stream
