#include "distance/variation_fit.hpp"

#include <cmath>

#include "base/interrupt.hpp"
#include "base/prefetch.hpp"
#include "base/sum.hpp"

namespace steinbound {

VariationFit::VariationFit(const Steps& steps)
    : steps_(steps),
      ranking_(steps.levels),
      ranges_(steps.levels.size()),
      bends_(ranking_.distinct.size()) {}

// The least cost so far is a convex function of the latest y, whose slope rises from -λ to λ by
// bends at the levels. A step of width g adds a bend of 2g at its level, which takes the end slopes
// g beyond ±λ. Where the slope is steeper than λ a jump is cheaper, so g comes off either end.
void VariationFit::find_ranges(double price) {
  RankSet bent(bends_.size());
  std::uint32_t low = ranking_.ranks.back(), high = low;
  double* const bends = bends_.data();
  bends[low] = 2 * price;
  bent.insert(low);
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    check_interrupt_at(i);
    // Any step wider than 2λ pins y to its level, and more width would only add rounding.
    const double width = std::min(steps_.width(i), 3 * price);
    const std::uint32_t rank = ranking_.ranks[i];
    prefetch<Fetch::to_write>(bends + ranking_.ranks[std::min(i + 16, ranges_.size())]);
    bends[rank] += 2 * width;
    bent.insert(rank);
    low = std::min(low, rank);
    high = std::max(high, rank);
    const auto trim = [&]<bool Least>(std::uint32_t& end) {
      double rest = width;
      for (; bends[end] <= rest && low != high; end = bent.pop<Least>(end)) {
        rest -= bends[end];
        bends[end] = 0;
      }
      bends[end] -= rest;
    };
    trim.operator()<true>(low);
    trim.operator()<false>(high);
    ranges_[i] = {low, high};
  }
  std::fill(bends + low, bends + high + 1, 0.0);
}

template <class Choose>
FitCost VariationFit::trace_back(std::span<double> y, Choose choose) const {
  constexpr std::size_t kPlainTerms = 256;
  Sum<> misfit, variation;
  std::uint32_t rank = ranking_.ranks.back();
  double next = 0;
  for (std::size_t i = ranges_.size(); i > 0;) {
    check_interrupt_at(ranges_.size() - i);
    FitCost part;
    for (const std::size_t stop = i - std::min(i, kPlainTerms); i > stop;) {
      rank = choose(--i, rank);
      const double level = ranking_.distinct[rank];
      part.misfit += steps_.width(i) * std::abs(steps_.levels[i] - level);
      part.variation += std::abs(next - level);
      next = level;
      if (!y.empty()) y[i] = level;
    }
    misfit.add(part.misfit);
    variation.add(part.variation);
  }
  return {misfit.value(), variation.value() + std::abs(next)};
}

FitCost VariationFit::at(double price, std::span<double> y) {
  if (price == 0)
    return trace_back(y, [&](std::size_t i, std::uint32_t) { return ranking_.ranks[i]; });
  if (std::isinf(price)) return trace_back(y, [](std::size_t, std::uint32_t zero) { return zero; });
  find_ranges(price);
  return trace_back(y, [&](std::size_t i, std::uint32_t next) {
    return std::min(std::max(next, ranges_[i].low), ranges_[i].high);
  });
}

}  // namespace steinbound
