#include "watch/tracker.hpp"

#include <algorithm>

namespace steinbound::watch {
namespace {

// The oriented sums at both ends.
Records ends_of(const Reach& reach) {
  const Sums least = unpacked(reach.least), most = unpacked(reach.most);
  Records ends;
  for (std::size_t test = 0; test < kTests; ++test) {
    ends[test] = oriented(test % 2 ? least : most, test);
  }
  return ends;
}

}  // namespace

Tracker::Tracker(const Bins& bins) : bins_(bins), first_(total_of(bins.head)), t_(first_) {}

std::size_t Tracker::widen() {
  const std::size_t levels = std::max<std::size_t>(std::bit_width(t_) + 1, kShortLevels);
  Records none, closed;
  none.fill(kNoRecord);
  closed.fill(INT64_MAX);
  marks_.resize(levels - kShortLevels);
  records_.resize(2 * levels, none);
  floors_.resize(2 * levels, closed);
  return records_.size();
}

void Tracker::set_floors(std::vector<Records> floors) { floors_ = std::move(floors); }

void Tracker::offer(std::size_t window, const Sums& sums, std::vector<Candidate>& found) {
#pragma GCC unroll 8
  for (std::size_t test = 0; test < kTests; ++test) {
    const std::int64_t sum = oriented(sums, test);
    std::int64_t& record = records_[window][test];
    if (sum > std::max(record, floors_[window][test])) found.push_back({window, test, sum});
    record = std::max(record, sum);
  }
}

void Tracker::offer_short(std::size_t window, Packed sums, std::vector<Candidate>& found) {
  if (length_of(window) > counted()) return;
  reached_[window].include({sums, sums});
  offer(window, unpacked(sums), found);
}

void Tracker::end_run(Packed sums, std::vector<Candidate>& found) {
  const Sums added = unpacked(sums);
  for (std::size_t s = 0; s < kScores; ++s) now_.sums[s] += added[s];
  const std::size_t levels = std::min<std::size_t>(std::countr_zero(t_) + 1, records_.size() / 2);
  for (std::size_t level = kShortLevels; level < levels; ++level) {
    auto& marks = marks_[level - kShortLevels];
    marks[slot(t_, level)] = now_;
    for (std::size_t window = 2 * level; window < 2 * level + 2; ++window) {
      if (length_of(window) > counted()) break;
      Sums within = marks[slot(t_ - length_of(window), level)].sums;
      for (std::size_t s = 0; s < kScores; ++s) within[s] = now_.sums[s] - within[s];
      offer(window, within, found);
    }
  }
}

void Tracker::take(const Survey::Run& run, std::vector<Candidate>& found) {
  for (std::size_t bin = 0; bin < kBins; ++bin) now_.counts[bin] += run.counts[bin];
  t_ += kRun;
  end_run(run.sums, found);
}

bool Tracker::adopt(const Survey& survey) {
  unsigned beaten = 0;
  for (std::size_t window = 0; window < kShortWindows; ++window) {
    if (reached_[window].covers(survey.reach[window])) continue;
    beaten |= 1u << window;
    const Records ends = ends_of(survey.reach[window]);
    for (std::size_t test = 0; test < kTests; ++test) {
      if (ends[test] > std::max(records_[window][test], floors_[window][test])) return false;
    }
  }
  for (; beaten; beaten &= beaten - 1) {
    const int window = std::countr_zero(beaten);
    reached_[window].include(survey.reach[window]);
    records_[window] = ends_of(reached_[window]);
  }
  trail_ = survey.trail;
  return true;
}

std::vector<std::pair<Count, Counts>> Tracker::marks() const {
  std::vector<std::pair<Count, Counts>> all;
  for (std::size_t level = kShortLevels; level < kShortLevels + marks_.size(); ++level) {
    for (Count back = 0; back < kSlots && back <= t_ >> level; ++back) {
      const Count t = ((t_ >> level) - back) << level;
      if (t > first_) all.emplace_back(t, marks_[level - kShortLevels][slot(t, level)].counts);
    }
  }
  return all;
}

}  // namespace steinbound::watch
