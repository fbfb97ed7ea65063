#include "watch/steps.hpp"

#include "watch/chernoff.hpp"

namespace steinbound::watch {
namespace {

// The length of the last streak of heights above `bar`, if chance does not explain it, or 0. It
// may have `most_earlier` rivals for each of its own values.
Count streak_above(std::span<const double> heights, double bar, Count most_earlier, double budget,
                   double tolerance) {
  const Count n = heights.size();
  Count m = 0;
  while (m < n && heights[n - 1 - m] > bar) ++m;
  if (m < kGlance || m == n) return 0;
  const double least = std::ranges::min(heights.last(m));
  const Count j = std::ranges::count_if(heights, [=](double x) { return x >= least; });
  if (j - m > most_earlier * m) return 0;
  // The chance that m places of n all fall among the j highest, times the choices of m.
  double chance = n;
  for (Count i = 0; i < m; ++i) chance *= static_cast<double>(j - i) / (n - i);
  if (chance > budget) return 0;
  const double exponent = std::log(n * (n + 2) / budget);
  return tolerance == 0 || least_excess(m, m, j - m, n - m, exponent) > tolerance ? m : 0;
}

double median_of(std::span<const double> values) {
  std::vector<double> order(values.begin(), values.end());
  std::ranges::sort(order);
  return order[order.size() / 2];
}

}  // namespace

void Fences::follow(const Alarm& alarm) {
  const auto& [low, middle, high] = alarm.before;
  centre = alarm.after.middle;
  const double jump = std::abs(centre - middle);
  if (alarm.after.low == alarm.after.high && jump > 0) {
    radius = 0;
  } else if (jump > 1.5 * (centre > middle ? high - middle : middle - low)) {
    radius = jump / 2;
  }
}

Band Fences::at(Count t) const {
  // No value lies within this one.
  return t <= kLastReturn && radius < INFINITY ? Band{INFINITY, -INFINITY} : season;
}

Count Fences::step(const Promise& promise, const Recent& recent, Count t, Count live) const {
  if (live < kGlance) return 0;
  const auto away = [&](double x) { return std::abs(x - centre); };
  const std::vector<double> last = recent.last(kGlance);
  const auto streak = [&](auto height, double bar, Count most_earlier) -> Count {
    if (height(std::ranges::min(last, {}, height)) <= bar) return 0;
    std::vector<double> heights = recent.last(kRecent);
    for (double& x : heights) x = height(x);
    const double budget = promise.budget(kGlance, live) * kStepPart / 3;
    return streak_above(heights, bar, most_earlier, budget, promise.tolerance);
  };
  // Means smooth a short season away, so its peaks may pass the fences; but they have come before.
  if (const Count m = streak(std::identity(), season.high, 1)) return m;
  if (const Count m = streak(std::negate(), -season.low, 1)) return m;
  const Count m = t <= kLastReturn ? streak(away, radius, kRecent) : 0;
  if (m == 0) return 0;
  // A short season may carry the stream away too, but not at once.
  const Count side = std::min<Count>(t - m, 8);
  std::vector<double> around = recent.last(m + side);
  for (double& x : around) x = away(x);
  const std::span<const double> distances(around);
  return median_of(distances.subspan(side, 8)) - median_of(distances.first(side)) > radius ? m : 0;
}

}  // namespace steinbound::watch
