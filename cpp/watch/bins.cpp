#include "watch/bins.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "distance/standard_normal.hpp"

namespace steinbound::watch {
namespace {

// Moves the values that satisfy `first` to the front, without a branch that depends on them.
template <class Predicate>
std::size_t split(std::span<double> values, Predicate first) {
  std::size_t front = 0;
  for (double& x : values) {
    const bool moves = first(x);
    std::swap(x, values[front]);
    front += moves;
  }
  return front;
}

// Puts the value of each rank where a sort would. `values` start at rank `base`. For a wide table
// a full sort of each column's head would cost as much as its next 50,000 values.
void select(std::span<double> values, std::size_t base, std::span<const std::size_t> ranks) {
  if (ranks.empty()) return;
  if (values.size() <= 4) return std::sort(values.begin(), values.end());
  const std::size_t quarter = values.size() / 4;
  const double a = values[quarter], b = values[2 * quarter], c = values[3 * quarter];
  const double pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
  const std::size_t below = split(values, [=](double x) { return x < pivot; });
  const std::size_t above = below ? below : split(values, [=](double x) { return x <= pivot; });
  select(values.first(below), base, {ranks.begin(), std::ranges::lower_bound(ranks, base + below)});
  select(values.subspan(above), base + above,
         {std::ranges::lower_bound(ranks, base + above), ranks.end()});
}

}  // namespace

Bins Bins::fitted(std::span<const double> values) {
  std::array<std::size_t, kEdges> ranks;
  for (std::size_t k = 0; k < kEdges; ++k) {
    const double z = 3.3 * (static_cast<double>(k) - 7) / 7;
    ranks[k] = static_cast<std::size_t>(standard_normal::cdf(z) * values.size());
  }
  std::vector<double> order(values.begin(), values.end());
  select(order, 0, ranks);
  Bins bins;
  for (std::size_t k = 0; k < kEdges; ++k) {
    const double x = order[ranks[k]];
    const bool opens_tie =
        k + 1 < kEdges && order[ranks[k + 1]] == x && (k == 0 || order[ranks[k - 1]] != x);
    bins.edges[k] = opens_tie ? std::nextafter(x, -INFINITY) : x;
  }
  bins.head = bins.counts_of(values);
  bins.score();
  return bins;
}

void Bins::score() {
  const double size = total_of(head);
  const auto whole = [](double x) { return static_cast<Packed>(std::max(x, 0.0) + 0.5); };
  double below = 0;
  for (std::size_t bin = 0; bin < kBins; below += head[bin++]) {
    // The normal score of the bin's middle rank. No head is long enough for |z| to reach 3.5.
    const double z = standard_normal::quantile((below + head[bin] / 2.0 + 0.5) / (size + 1));
    scores[bin] = whole(8 * z + 28) | whole(8 * std::min(z * z, 9.0)) << 16 |
                  whole(16 * (z - 1.5)) << 32 | whole(16 * (-z - 1.5)) << 48;
  }
}

Sums Bins::sums_of(const Counts& counts) const {
  Sums sums{};
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    const Sums each = unpacked(scores[bin]);
    for (std::size_t s = 0; s < kScores; ++s) sums[s] += each[s] * counts[bin];
  }
  return sums;
}

}  // namespace steinbound::watch
