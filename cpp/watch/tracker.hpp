// The sums of a stream's windows under one set of bins, with their records. It draws no conclusion.
#pragma once

#include <vector>

#include "base/bytes.hpp"
#include "watch/survey.hpp"

namespace steinbound::watch {

// For each test, the greatest oriented sum that one length of window has had.
using Records = std::array<std::int64_t, kTests>;
inline constexpr std::int64_t kNoRecord = INT64_MIN;

// A window that has just beaten its record.
struct Candidate {
  std::size_t window, test;
  std::int64_t sum;
};

// The counts and records as they stood at an earlier count.
struct Past {
  Count t;
  Counts counts;
  std::vector<Records> records;
};

class Tracker {
 public:
  // Counting starts after the head that `bins` came from.
  explicit Tracker(const Bins& bins);

  const Bins& bins() const { return bins_; }
  const Trail& trail() const { return trail_; }
  const Counts& counts() const { return now_.counts; }
  Count first() const { return first_; }
  Count t() const { return t_; }
  Count counted() const { return t_ - first_; }

  // These add to `found` each new record that is also above its floor.
  void step(double x, std::vector<Candidate>& found) {
    const std::size_t bin = bins_.bin_of(x);
    const Packed total = trail_.totals[0][slot(t_, 0)] + bins_.scores[bin];
    ++now_.counts[bin];
    const std::size_t levels = std::countr_zero(++t_ | kRun / 2) + 1;
    for (std::size_t level = 0; level < levels; ++level) {
      Packed* const totals = trail_.totals[level];
      const std::size_t now = slot(t_, level);
      totals[now] = total;
      for (std::size_t window = 2 * level; window < 2 * level + 2; ++window) {
        const Packed sums = total - totals[(now - strides_in(window)) % kSlots];
        if (!reached_[window].covers({sums, sums})) offer_short(window, sums, found);
      }
    }
    if (t_ % kRun == 0) {
      end_run(total - trail_.totals[kShortLevels - 1][slot(t_ - kRun, kShortLevels - 1)], found);
    }
  }
  void take(const Survey::Run& run, std::vector<Candidate>& found);

  // Takes over a tile's short windows, unless one would be a candidate. Its runs must follow.
  bool adopt(const Survey& survey);

  // Sums up to these are too small to be worth a test. There is one for each window of `records`.
  void set_floors(std::vector<Records> floors);
  // Makes room for every window that can fill before the count has doubled.
  std::size_t widen();

  Past snapshot() const { return {t_, now_.counts, records_}; }
  // The counts as they stood at each earlier count that the long windows remember.
  std::vector<std::pair<Count, Counts>> marks() const;

  void write(ByteWriter& out) const;
  // `recent` are the last values up to count t.
  static Tracker read(ByteReader& in, Count t, std::span<const double> recent);

 private:
  struct Mark {
    Counts counts{};
    Sums sums{};
  };

  void offer(std::size_t window, const Sums& sums, std::vector<Candidate>& found);
  void offer_short(std::size_t window, Packed sums, std::vector<Candidate>& found);
  void end_run(Packed sums, std::vector<Candidate>& found);

  Bins bins_;
  Count first_, t_;
  Mark now_;  // its sums are those of the whole runs
  Trail trail_;
  Reach reached_[kShortWindows];                 // the short windows' records again, packed
  std::vector<std::array<Mark, kSlots>> marks_;  // of each long level
  std::vector<Records> records_, floors_;
};

}  // namespace steinbound::watch
