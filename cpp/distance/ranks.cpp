#include "distance/ranks.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "base/interrupt.hpp"

namespace steinbound {

// A bucket sort. D moves little at each step, so the buckets are visited almost in place.
Ranking::Ranking(std::span<const double> levels) {
  const std::size_t size = levels.size();
  if (size >= UINT32_MAX) throw std::length_error("at most 2**32 - 2 distinct points are allowed");
  const auto level = [&](std::size_t i) { return i < size ? levels[i] : 0.0; };
  double least = 0, greatest = 0;
  for (double x : levels) least = std::min(least, x), greatest = std::max(greatest, x);
  const double scale = size / std::max(greatest - least, 0x1p-900);
  const auto bucket = [&](std::size_t i) {
    check_interrupt_at(i);
    return static_cast<std::uint32_t>((level(i) - least) * scale);
  };

  std::vector<std::uint32_t> ends(size + 2), order(size + 1);
  for (std::size_t i = 0; i <= size; ++i) ++ends[bucket(i) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (std::uint32_t i = 0; i <= size; ++i) order[ends[bucket(i)]++] = i;
  const auto lower = [&](std::uint32_t i, std::uint32_t j) { return level(i) < level(j); };
  auto first = order.begin();
  for (std::size_t b = 0; b <= size; ++b) {
    check_interrupt_at(b);
    const auto last = order.begin() + ends[b];
    if (last - first > 1 && !std::is_sorted(first, last, lower)) std::sort(first, last, lower);
    first = last;
  }

  ranks = std::move(ends);
  ranks.resize(size + 1);
  distinct.reserve(size + 1);
  for (std::uint32_t i : order) {
    check_interrupt_at(i);
    if (distinct.empty() || distinct.back() != level(i)) distinct.push_back(level(i));
    ranks[i] = static_cast<std::uint32_t>(distinct.size() - 1);
  }
}

}  // namespace steinbound
