#include "distance/variation_fit.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/sum.hpp"

namespace steinbound {
namespace {

// A set of small integers: a tree of 64-bit words, each bit saying whether a word below has any.
class RankSet {
 public:
  explicit RankSet(std::size_t size) {
    do {
      size = (size + 63) / 64;
      tiers_.emplace_back(size);
    } while (size > 1);
  }

  void insert(std::size_t rank) {
    for (auto& words : tiers_) {
      const bool known = words[rank / 64] != 0;
      words[rank / 64] |= bit(rank);
      if (known) return;
      rank /= 64;
    }
  }

  // Removes the least member, or the greatest, and returns the next. There must be another.
  template <bool Least>
  std::uint32_t pop(std::size_t rank) {
    std::size_t tier = 0;
    for (; !(tiers_[tier][rank / 64] &= ~bit(rank)); ++tier) rank /= 64;
    for (rank /= 64;; --tier) {
      const std::uint64_t word = tiers_[tier][rank];
      rank = 64 * rank + (Least ? std::countr_zero(word) : 63 - std::countl_zero(word));
      if (tier == 0) return static_cast<std::uint32_t>(rank);
    }
  }

 private:
  static std::uint64_t bit(std::size_t rank) { return std::uint64_t{1} << rank % 64; }

  std::vector<std::vector<std::uint64_t>> tiers_;
};

}  // namespace

// A bucket sort. D moves little at each step, so the buckets are visited almost in place.
VariationFit::VariationFit(const Steps& steps) : steps_(steps) {
  const std::size_t size = steps.levels.size();
  if (size >= UINT32_MAX) throw std::length_error("at most 2**32 - 2 distinct points are allowed");
  const auto level = [&](std::size_t i) { return i < size ? steps.levels[i] : 0.0; };
  double least = 0, greatest = 0;
  for (double x : steps.levels) least = std::min(least, x), greatest = std::max(greatest, x);
  const double scale = size / std::max(greatest - least, 0x1p-900);
  const auto bucket = [&](std::size_t i) {
    return static_cast<std::uint32_t>((level(i) - least) * scale);
  };

  std::vector<std::uint32_t> ends(size + 2), order(size + 1);
  for (std::size_t i = 0; i <= size; ++i) ++ends[bucket(i) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (std::uint32_t i = 0; i <= size; ++i) order[ends[bucket(i)]++] = i;
  const auto lower = [&](std::uint32_t i, std::uint32_t j) { return level(i) < level(j); };
  auto first = order.begin();
  for (std::size_t b = 0; b <= size; ++b) {
    const auto last = order.begin() + ends[b];
    if (last - first > 1 && !std::is_sorted(first, last, lower)) std::sort(first, last, lower);
    first = last;
  }

  ranks_ = std::move(ends);
  ranks_.resize(size + 1);
  distinct_.reserve(size + 1);
  for (std::uint32_t i : order) {
    if (distinct_.empty() || distinct_.back() != level(i)) distinct_.push_back(level(i));
    ranks_[i] = static_cast<std::uint32_t>(distinct_.size() - 1);
  }
  ranges_.resize(size);
  bends_.resize(distinct_.size());
}

// The least cost so far is a convex function of the latest y, whose slope rises from -λ to λ by
// bends at the levels. A step of width g adds a bend of 2g at its level, which takes the end slopes
// g beyond ±λ. Where the slope is steeper than λ a jump is cheaper, so g comes off either end.
void VariationFit::find_ranges(double price) {
  RankSet bent(distinct_.size());
  std::uint32_t low = ranks_.back(), high = low;
  double* const bends = bends_.data();
  bends[low] = 2 * price;
  bent.insert(low);
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    // Any step wider than 2λ pins y to its level, and more width would only add rounding.
    const double width = std::min(steps_.width(i), 3 * price);
    const std::uint32_t rank = ranks_[i];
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
  std::uint32_t rank = ranks_.back();
  double next = 0;
  for (std::size_t i = ranges_.size(); i > 0;) {
    FitCost part;
    for (const std::size_t stop = i - std::min(i, kPlainTerms); i > stop;) {
      rank = choose(--i, rank);
      const double level = distinct_[rank];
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
  if (price == 0) return trace_back(y, [&](std::size_t i, std::uint32_t) { return ranks_[i]; });
  if (std::isinf(price)) return trace_back(y, [](std::size_t, std::uint32_t zero) { return zero; });
  find_ranges(price);
  return trace_back(y, [&](std::size_t i, std::uint32_t next) {
    return std::min(std::max(next, ranges_[i].low), ranges_[i].high);
  });
}

}  // namespace steinbound
