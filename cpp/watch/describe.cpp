// What an alarm says: when the change began, its kind, and typical values on either side.
#include <tuple>

#include "watch/chernoff.hpp"
#include "watch/yardstick.hpp"

namespace steinbound::watch {
namespace {

// The head's value at an edge. The edge that opens a tie lies just below its value.
double value_at(const Bins& bins, std::size_t edge) {
  const double next = bins.edges[std::min(edge + 1, kEdges - 1)];
  const double own = bins.edges[std::min(edge, kEdges - 1)];
  return std::nextafter(own, INFINITY) == next ? next : own;
}

// Values with their weights, which sum to 1.
class Sample {
 public:
  explicit Sample(std::span<const double> values) {
    for (double x : values) points_.emplace_back(x, 1.0 / values.size());
    std::ranges::sort(points_);
  }

  // Stands for values of which only the counts remain: those of `pool` share their bin's count.
  Sample(const Bins& bins, const Counts& counts, std::span<const double> pool) {
    const Counts pooled = bins.counts_of(pool);
    const double total = total_of(counts);
    for (double x : pool) {
      const std::size_t bin = bins.bin_of(x);
      points_.emplace_back(x, counts[bin] / total / pooled[bin]);
    }
    for (std::size_t bin = 0; bin < kBins; ++bin) {
      if (pooled[bin] > 0 || counts[bin] == 0) continue;
      points_.emplace_back(value_at(bins, bin), counts[bin] / total);
    }
    std::ranges::sort(points_);
  }

  double quantile(double share) const {
    for (const auto& [x, weight] : points_) {
      if ((share -= weight) < 1e-9) return x;
    }
    return points_.back().first;
  }

  double share_at(double value) const {
    double share = 0;
    for (const auto& [x, weight] : points_) share += x == value ? weight : 0;
    return share;
  }

  Typical typical(bool by_mean) const {
    const double median = quantile(0.5);
    // In halves and about the median, so that nothing overflows and a constant stays as it is.
    double half = 0;
    for (const auto& [x, weight] : points_) half += weight * (x / 2 - median / 2);
    return {quantile(0.05), by_mean ? median + half + half : median, quantile(0.95)};
  }

 private:
  std::vector<std::pair<double, double>> points_;
};

Alarm alarm_of(Count seen, Count lag, std::size_t kind, const Sample& before, const Sample& after) {
  // The median of counts or of booleans moves in steps, if at all.
  const bool by_mean = before.share_at(before.quantile(0.5)) > 0.1;
  return {seen,
          seen - std::min(lag, seen),
          0,
          static_cast<std::uint32_t>(kind),
          before.typical(by_mean),
          after.typical(by_mean)};
}

// The number of latest values that a change most likely covers.
Count lag_of(const Judge& judge, const Candidate& candidate) {
  const Tracker& tracker = judge.tracker;
  const Bins& bins = tracker.bins();
  // A short window saw something sudden, however long a season had been climbing towards it.
  const Count furthest = length_of(candidate.window) < 64 ? kRecent : judge.live();
  const Count longest = std::min({judge.live(), tracker.counted() * 3 / 4, furthest});
  std::vector<std::pair<Count, double>> sums;
  const std::vector<double> latest = judge.recent.last(std::min(longest, kRecent));
  double sum = 0;
  for (std::size_t lag = 1; lag <= latest.size(); ++lag) {
    sum +=
        oriented(unpacked(bins.scores[bins.bin_of(latest[latest.size() - lag])]), candidate.test);
    sums.emplace_back(lag, sum);
  }
  for (const auto& [t, counts] : tracker.marks()) {
    if (const Count lag = tracker.t() - t; lag > kRecent && lag <= longest) {
      sums.emplace_back(lag, oriented(bins.sums_of(tracker.counts() - counts), candidate.test));
    }
  }
  // Take turns to estimate the size of the change and its start.
  const ScoreLaw law(bins, tracker.counts(), candidate.test);
  std::pair<Count, double> best{length_of(candidate.window), candidate.sum};
  for (int round = 0; round < 3; ++round) {
    const auto tilt = law.tilt((best.second + law.mean()) / (best.first + 1));
    best = std::ranges::max(sums, {}, [&](auto at) { return tilt.exponent(at.second, at.first); });
  }
  return best.first;
}

// Bins cannot tell a leap from the outliers just before it, but the values can: this keeps the
// latest of them that are, on balance, nearer to the last few than to the old median.
Count trimmed(const Judge& judge, std::size_t test, Count lag) {
  const Bins& bins = judge.tracker.bins();
  const double now = Sample(judge.recent.last(std::min<Count>(lag, 5))).quantile(0.5);
  if (test > 1 || lag > kRecent || bins.bin_of(now) != (test == 0 ? kBins - 1 : 0)) return lag;
  const double middle = now / 2 + bins.edges[kEdges / 2] / 2;
  const std::vector<double> latest = judge.recent.last(lag);
  std::int64_t balance = 0, best = 0;
  for (std::size_t back = 1; back <= latest.size(); ++back) {
    balance += (latest[latest.size() - back] > middle) == (test == 0) ? 1 : -1;
    if (balance >= best) std::tie(best, lag) = std::pair(balance, back);
  }
  return lag;
}

// A shift moves the spread and a tail too, and a wider spread both tails, so the plainer
// explanation wins unless it is clearly the weaker.
std::size_t kind_of(const Tracker& tracker, const Counts& within) {
  constexpr double kFavour[kScores] = {1.6, 1.0, 0.95, 0.95};
  const Sums sums = tracker.bins().sums_of(within);
  std::array<double, kTests> strengths;
  for (std::size_t test = 0; test < kTests; ++test) {
    const ScoreLaw law(tracker.bins(), tracker.counts(), test);
    strengths[test] = kFavour[test / 2] * law.exponent(oriented(sums, test), total_of(within));
  }
  return std::ranges::max_element(strengths) - strengths.begin();
}

}  // namespace

Alarm Judge::describe(const Candidate& candidate) const {
  const Count stuck = std::min({stuck_for(*this), live(), tracker.counted()});
  const Count lag = stuck ? stuck : trimmed(*this, candidate.test, lag_of(*this, candidate));
  const Counts within = counts_of_last(lag);
  const std::size_t kind = kind_of(tracker, within);
  const std::vector<double> held = recent.last(kRecent);
  const std::span<const double> pool(held);
  if (lag <= kRecent / 4) {
    return alarm_of(seen, lag, kind, Sample(pool.first(pool.size() - lag)), Sample(pool.last(lag)));
  }
  return alarm_of(seen, lag, kind, Sample(tracker.bins(), tracker.counts() - within, pool),
                  lag <= kRecent ? Sample(pool.last(lag)) : Sample(tracker.bins(), within, pool));
}

Alarm describe_step(const Recent& recent, Count seen, Count lag) {
  const std::vector<double> held = recent.last(lag + 128);
  const std::span<const double> pool(held);
  Alarm alarm =
      alarm_of(seen, lag, 0, Sample(pool.first(pool.size() - lag)), Sample(pool.last(lag)));
  const double old = alarm.before.middle;
  alarm.kind = alarm.after.low > old ? 0 : alarm.after.high < old ? 1 : 2;
  return alarm;
}

Alarm Judge::describe_drift(std::size_t test) const {
  const Bins& bins = tracker.bins();
  const Sample latest(recent.last(kRecent / 4));
  Alarm alarm = alarm_of(seen, tracker.counted(), test, latest, latest);
  alarm.before = {value_at(bins, 3), value_at(bins, 7), value_at(bins, 11)};
  return alarm;
}

}  // namespace steinbound::watch
