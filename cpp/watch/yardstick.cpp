// The constants here were chosen on the simulated streams of benchmarks/watch_streams.py.
#include "watch/yardstick.hpp"

#include <utility>

#include "watch/chernoff.hpp"

namespace steinbound::watch {
namespace {

// Dependence is looked for up to this scale, a 32nd of the stream, or the length of the reference.
// Anything slower is a change.
constexpr Count kMemory = 512;

// The latest snapshot that a change in this window cannot have reached yet.
const Past* past_before(const Judge& judge, std::size_t window) {
  const Count t = judge.tracker.t();
  Count latest = epoch_start(epoch_start(t - 1) - 1);
  if (length_of(window) > kMemory) latest = std::min(latest, t - length_of(window));
  for (std::size_t i = judge.pasts.size(); i-- > 0;) {
    if (judge.pasts[i].t <= std::max(latest, judge.known)) return &judge.pasts[i];
  }
  return nullptr;
}

// Whether the record of this window and of each shorter one has an exponent of at most
// slope log k + offset, where it is the best of k. Among independent values that is near log k.
bool records_within(const Judge& judge, const Past& past, std::size_t window, std::size_t test,
                    double slope, double offset) {
  const Count counted = past.t - judge.tracker.first();
  const Count longest = std::min(counted / 4, std::max({kMemory, judge.seen / 32, judge.known}));
  const ScoreLaw law(judge.tracker.bins(), past.counts, test);
  for (std::size_t shorter = std::min(window + 1, past.records.size()); shorter-- > 0;) {
    const double length = length_of(shorter);
    const std::int64_t record = past.records[shorter][test];
    if (length > longest || record == kNoRecord) continue;
    if (law.exponent(record, length) > slope * std::log(counted / length) + offset) return false;
  }
  return true;
}

// Whether, just before the window, each level was correlated with the next. Records are slow to
// show that in a young stream, and never show it where the correlation is negative.
bool neighbours_correlate(const Judge& judge, std::size_t window) {
  const std::vector<double> held = judge.recent.last(kRecent);
  if (length_of(window) + 64 > held.size()) return false;
  const Bins& bins = judge.tracker.bins();
  const std::size_t size = held.size() - length_of(window);
  std::int64_t sum = 0, squares = 0, steps = 0, last = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const std::int64_t level = unpacked(bins.scores[bins.bin_of(held[i])])[0];
    sum += level;
    squares += level * level;
    steps += i > 0 ? (level - last) * (level - last) : 0;
    last = level;
  }
  // Von Neumann's ratio, at three standard errors.
  const double variation = squares - static_cast<double>(sum) * sum / size;
  return std::abs(variation - steps / 2.0) * std::sqrt(size) > 3 * variation;
}

}  // namespace

bool looks_independent(const Judge& judge, std::size_t window, std::size_t test) {
  const Past* past = past_before(judge, window);
  const auto plain = [&](std::size_t each) {
    return records_within(judge, *past, window, each, 1.15, 3);
  };
  return past && plain(0) && plain(1) && (test < 2 || plain(test)) &&
         !neighbours_correlate(judge, window);
}

bool outdoes_past(const Judge& judge, const Candidate& candidate, double ratio) {
  const Past* past = past_before(judge, candidate.window);
  if (!past) return false;
  // A short past has not yet shown all that it can do.
  ratio /= 1 + 256.0 / (past->t - judge.tracker.first());
  // The shortest windows are soon full of extremes, so their records understate what bursts do.
  const std::size_t window = std::max<std::size_t>(candidate.window, 4);
  const auto within = [&](std::size_t test, double weight) {
    return records_within(judge, *past, window, test, ratio / weight, ratio / weight);
  };
  if (candidate.test < 2) return within(candidate.test, 1) && within(1 - candidate.test, 1);
  // A wandering level moves the other scores too, though less; and their records grow faster.
  return within(candidate.test, 1.4) && within(0, 0.6) && within(1, 0.6);
}

bool is_leap(const Judge& judge, const Candidate& candidate) {
  const Count length = length_of(candidate.window);
  if (candidate.test > 1 || length < 12 || length > 384) return false;
  // Long windows are for young bins that a season has outgrown, not for what learning has seen.
  if (length > 128 && judge.tracker.t() < kWary + 3 * length / 4) return false;
  const bool up = candidate.test == 0;
  const double sign = up ? 1 : -1;
  const std::vector<double> window = judge.recent.last(length);
  // From the 1%, 90% and 99% points, as seen in the direction of the leap.
  const auto clears = [&](double bottom, double shoulder, double top) {
    const double margin = std::max(4 * sign * (top - shoulder), sign * (top - bottom) / 2);
    const auto beyond = [&](double x) { return sign * (x - top) > margin; };
    return 4 * static_cast<Count>(std::ranges::count_if(window, beyond)) >= 3 * length;
  };
  const auto edge = [&](std::size_t k) { return judge.tracker.bins().edges[up ? k : 14 - k]; };
  if (!clears(edge(2), edge(10), edge(12))) return false;
  std::vector<double> earlier = judge.recent.last(kRecent);
  earlier.resize(earlier.size() - std::max(length, std::min<Count>(earlier.size() / 4, 128)));
  std::ranges::sort(earlier, [&](double a, double b) { return sign * a < sign * b; });
  const auto point = [&](std::size_t percent) { return earlier[earlier.size() * percent / 100]; };
  return clears(point(1), point(90), point(99));
}

bool has_left_head(const Judge& judge, const Candidate& candidate) {
  const Count length = length_of(candidate.window);
  // Only for a first alarm, since a slow wave would raise one at every turn.
  if (candidate.test > 1 || judge.tracker.first() < 256 || judge.seen > judge.live()) return false;
  if (length < std::max<Count>(256, judge.live() / 8)) return false;
  const std::size_t outer = candidate.test == 0 ? kBins - 1 : 0;
  const Count within = judge.counts_of_last(length)[outer];
  const Count earlier = judge.tracker.counts()[outer] - within;
  return 4 * within >= 3 * length && 4 * earlier <= judge.tracker.counted() - length;
}

Count stuck_for(const Judge& judge) {
  const std::vector<double> held = judge.recent.last(kRecent);
  std::size_t run = 1, longest = 0;
  for (std::size_t i = 1; i < held.size(); ++i, ++run) {
    if (held[i] != held[i - 1]) longest = std::max(longest, std::exchange(run, 0));
  }
  // A value that was common already is the stream at rest.
  const bool rare = 8 * (std::ranges::count(held, held.back()) - run) <= held.size() - run;
  return rare && run >= std::max<std::size_t>(24, 8 * longest) && 2 * run <= held.size() ? run : 0;
}

bool wanders(const Judge& judge) {
  constexpr std::size_t kWindow = 10;
  const Past& past = judge.pasts.back();
  const auto exponent = [&](std::size_t test) {
    const ScoreLaw law(judge.tracker.bins(), past.counts, test);
    return law.exponent(past.records[kWindow][test], length_of(kWindow));
  };
  return std::max(exponent(0), exponent(1)) > 10;
}

bool is_slope(const Judge& judge, const Candidate& candidate) {
  const Count length = length_of(candidate.window);
  if (candidate.test > 1 || 32 * length < judge.tracker.counted()) return false;
  const Bins& bins = judge.tracker.bins();
  const Counts within = judge.counts_of_last(length);
  const auto level = [&](const Counts& of) { return ScoreLaw(bins, of, candidate.test).mean(); };
  const double between = level(judge.tracker.counts() - within);
  return 3 * (between - level(bins.head)) > level(within) - between;
}

}  // namespace steinbound::watch
