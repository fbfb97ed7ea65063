#include "distance/variation_fit.hpp"

#include <cmath>

#include "base/interrupt.hpp"
#include "base/prefetch.hpp"
#include "base/sum.hpp"

namespace steinbound {

inline double VariationFit::misfit_of(Step step, double y) const {
  return is_pinned(step) ? 0 : steps_.width(step.place) * std::abs(steps_.levels[step.place] - y);
}

VariationFit::VariationFit(const Steps& steps) : steps_(steps) {
  Ranking ranking(steps.levels);
  open_.resize(steps.levels.size());
  for (std::uint32_t i = 0; i < open_.size(); ++i) open_[i] = {i, ranking.ranks[i]};
  distinct_ = std::move(ranking.distinct);
  zero_ = ranking.ranks.back();
  fit_ = std::move(ranking.ranks);
  bends_.resize(distinct_.size());
}

// The least cost so far is a convex function of the latest y, whose slope rises from -λ to λ by
// bends at the levels. A step of width g adds a bend of 2g at its level, which takes the end slopes
// g beyond ±λ. Where the slope is steeper than λ a jump is cheaper, so g comes off either end.
void VariationFit::find_ranges(double price) {
  RankSet bent(bends_.size());
  std::uint32_t low = zero_, high = low;
  ranges_.resize(open_.size());
  double* const bends = bends_.data();
  bends[low] = 2 * price;
  bent.insert(low);
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    check_interrupt_at(i);
    // Any step wider than 2λ pins y to its level, and more width would only add rounding.
    const auto [place, rank] = open_[i];
    const double width = is_pinned(open_[i]) ? 3 * price : std::min(steps_.width(place), 3 * price);
    prefetch<Fetch::to_write>(bends + open_[std::min(i + 16, open_.size() - 1)].rank);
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

// A jump between two pinned steps is part of what is settled.
template <class Choose>
FitCost VariationFit::trace_back(Choose choose) {
  constexpr std::size_t kPlainTerms = 256;
  Sum<> misfit{settled_.misfit}, variation{settled_.variation};
  std::uint32_t rank = zero_;
  double next = 0;
  bool was_pinned = true;
  for (std::size_t i = open_.size(); i > 0;) {
    check_interrupt_at(open_.size() - i + kPlainTerms - 1);
    FitCost part;
    for (const std::size_t stop = i - std::min(i, kPlainTerms); i > stop;) {
      const Step step = open_[--i];
      fit_[step.place] = rank = choose(i, rank);
      const double level = distinct_[rank];
      part.misfit += misfit_of(step, level);
      if (!(was_pinned && is_pinned(step))) part.variation += std::abs(next - level);
      next = level, was_pinned = is_pinned(step);
    }
    misfit.add(part.misfit);
    variation.add(part.variation);
  }
  return {misfit.value(), variation.value() + (was_pinned ? 0 : std::abs(next))};
}

// Each range grows with the price. So tracing back through the lowest ends, and through the
// highest, bounds y at every price between the two. Where the bounds meet, y is settled.
void VariationFit::narrow() {
  const auto pinned = static_cast<std::uint32_t>(steps_.levels.size());
  Sum<> misfit{settled_.misfit}, variation{settled_.variation};
  std::uint32_t least = zero_, most = zero_;
  double next = 0;
  bool was_settled = true, was_pinned = true, may_drop = false;
  std::size_t first = open_.size();  // of those kept, which gather at the end
  for (std::size_t i = open_.size(); i-- > 0;) {
    check_interrupt_at(i);
    const Step step = open_[i];
    const RankRange cheap = cheap_[i], dear = dear_[i];
    least =
        std::min(std::max(least, std::min(cheap.low, dear.low)), std::min(cheap.high, dear.high));
    most = std::min(std::max(most, std::max(cheap.low, dear.low)), std::max(cheap.high, dear.high));
    const bool is_settled = least == most, within = is_settled & was_settled;
    const double level = distinct_[least];
    if (is_settled) misfit.add(misfit_of(step, level));
    if (within && !(was_pinned && is_pinned(step))) variation.add(std::abs(next - level));
    // Of a settled run only the ends are kept, so each step within it replaces the last.
    first -= !(within & may_drop);
    fit_[step.place] = least;
    open_[first] = is_settled ? Step{pinned, least} : step;
    cheap_[first] = is_settled ? RankRange{least, least} : cheap;
    dear_[first] = is_settled ? RankRange{least, least} : dear;
    next = level, was_settled = is_settled, was_pinned = is_pinned(step), may_drop = within;
  }
  if (was_settled && !was_pinned) variation.add(std::abs(next));
  settled_ = {misfit.value(), variation.value()};
  open_.erase(open_.begin(), open_.begin() + first);
  for (auto* ranges : {&cheap_, &dear_}) ranges->erase(ranges->begin(), ranges->begin() + first);
}

FitCost VariationFit::solve(double price) {
  if (price == 0) return trace_back([&](std::size_t i, std::uint32_t) { return open_[i].rank; });
  if (std::isinf(price)) return trace_back([](std::size_t, std::uint32_t zero) { return zero; });
  find_ranges(price);
  return trace_back([&](std::size_t i, std::uint32_t next) {
    return std::min(std::max(next, ranges_[i].low), ranges_[i].high);
  });
}

FitCost VariationFit::at(double price) {
  const FitCost cost = solve(price);
  if (price == 0 || std::isinf(price)) return cost;
  ranges_.swap(cost.misfit < cost.variation ? cheap_ : dear_);
  if (!cheap_.empty() && !dear_.empty()) narrow();
  return cost;
}

std::vector<double> VariationFit::levels(double price) {
  for (auto* ranges : {&cheap_, &dear_}) std::vector<RankRange>().swap(*ranges);
  solve(price);
  std::vector<double> y(steps_.levels.size());
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = distinct_[fit_[i]];
  return y;
}

}  // namespace steinbound
