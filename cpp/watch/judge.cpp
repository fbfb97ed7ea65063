#include "watch/judge.hpp"

#include "watch/chernoff.hpp"
#include "watch/yardstick.hpp"

namespace steinbound::watch {
namespace {

// The sharper bound is worked out only where it may matter, and costs little.
constexpr double kMostSlack = 2;
constexpr Count kLongestSharpened = 3072;

// Whether the two laws are more than `tolerance` apart at some edge, but for the chance `budget`.
bool are_apart(const Counts& a, const Counts& b, double tolerance, double budget) {
  const Count m = total_of(a), n = total_of(b);
  const double exponent = std::log(4 * kEdges / budget);
  Count i = 0, j = 0;
  for (std::size_t edge = 0; edge < kEdges; ++edge) {
    i += a[edge];
    j += b[edge];
    const double gap = static_cast<double>(i) / m - static_cast<double>(j) / n;
    if (gap > tolerance && least_excess(i, m, j, n, exponent) > tolerance) return true;
    if (-gap > tolerance && least_excess(j, n, i, m, exponent) > tolerance) return true;
  }
  return false;
}

}  // namespace

bool Judge::convicts(const Candidate& candidate) const {
  const auto [window, test, sum] = candidate;
  const Count length = length_of(window);
  if (2 * length > tracker.counted() || stride_of(window) > live()) return false;
  const double budget = promise.budget(stride_of(window), live()) * part_of(window);
  const double threshold = -std::log(budget * kTestParts[test]);
  const ScoreLaw law(tracker.bins(), tracker.counts(), test);
  const double exponent = law.exponent(sum, length);
  if (!(exponent + kMostSlack >= threshold)) return false;
  // The promise needs only that the exponent, with its slack, reaches the threshold.
  const bool stands_out =
      exponent >= threshold
          ? outdoes_past(*this, candidate, exponent / threshold) ||
                looks_independent(*this, window, test) || is_leap(*this, candidate) ||
                has_left_head(*this, candidate) || stuck_for(*this) > 0
          : length <= kLongestSharpened && looks_independent(*this, window, test) &&
                exponent + law.slack(sum, length) >= threshold;
  if (!stands_out || promise.tolerance == 0) return stands_out;
  const Counts within = counts_of_last(length);
  return are_apart(within, tracker.counts() - within, promise.tolerance, budget);
}

std::optional<std::size_t> escape_of(const Counts& counts) {
  const Count half = total_of(counts) / 2;
  if (counts.back() > half) return 0;
  if (counts.front() > half) return 1;
  return std::nullopt;
}

std::optional<std::size_t> Judge::drift() const {
  const Count stride = epoch_length(tracker.t() - 1), head = tracker.first();
  const auto test = escape_of(tracker.counts());
  if (!test || stride > live()) return std::nullopt;
  const std::size_t bin = *test == 0 ? kBins - 1 : 0;
  // The head chose the edge, so its bound must hold at each of its ranks.
  const double exponent = std::log(2 * (head + 2) / (promise.budget(stride, live()) * kDriftPart));
  const double excess = least_excess(tracker.counts()[bin], tracker.counted(),
                                     tracker.bins().head[bin], head, exponent);
  return excess > promise.tolerance ? test : std::nullopt;
}

Counts Judge::counts_of_last(Count length) const {
  if (length > kRecent) {
    for (const auto& [t, counts] : tracker.marks()) {
      if (t + length == tracker.t()) return tracker.counts() - counts;
    }
  }
  return tracker.bins().counts_of(recent.last(length));
}

std::vector<Records> floors_of(const Promise& promise, const Bins& bins, const Counts& counts,
                               Count live, std::size_t windows) {
  // The counts will move before the floors are set again, so these aim at 60% of the threshold.
  constexpr double kAim = 0.6;
  const Count counted = total_of(counts);
  std::vector<double> thresholds;
  for (std::size_t window = 0; window < windows && length_of(window) <= 2 * counted; ++window) {
    thresholds.push_back(-std::log(promise.budget(stride_of(window), live) * part_of(window)));
  }
  Records closed;
  closed.fill(INT64_MAX);
  std::vector<Records> floors(windows, closed);
  for (std::size_t test = 0; test < kTests; ++test) {
    const auto ladder = ScoreLaw(bins, counts, test).ladder(2.0 * counted);
    const double extra = -std::log(kTestParts[test]);
    // Each tilt names a sum that reaches the aim. The best tilt flattens as the windows grow.
    std::size_t rung = ladder.size() - 1;
    for (std::size_t window = 0; window < thresholds.size(); ++window) {
      const double aim = kAim * std::min(thresholds[window] + extra, 1e3);
      const auto sum_at = [&](std::size_t k) {
        return (aim + length_of(window) * ladder[k].cumulant) / ladder[k].slope;
      };
      while (rung > 0 && sum_at(rung - 1) <= sum_at(rung)) --rung;
      floors[window][test] = static_cast<std::int64_t>(std::floor(sum_at(rung))) - 1;
    }
  }
  return floors;
}

}  // namespace steinbound::watch
