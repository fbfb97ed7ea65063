#include "watch/column.hpp"

#include <utility>

#include "base/fork_join.hpp"
#include "watch/yardstick.hpp"

namespace steinbound::watch {
namespace {

// A thread's task, and the most that threads work ahead.
constexpr std::size_t kTask = 64 * kTile, kAhead = 64 * kTask;

void survey_tile(const Tracker& tracker, const Trail& trail, Count t, const Values& tile,
                 Survey& out) {
  alignas(64) double buffer[kTile];
  simd::kernels<SurveyKernels>().survey(tracker.bins(), trail, t, tracker.first(),
                                        tile.read(buffer).data(), tile.size, out);
}

// A reference's first values may show only a part of a long season. So its head is one value from
// each equal stretch, at a place that turns by the golden ratio and so keeps step with no period.
std::vector<double> head_first(std::vector<double> values) {
  constexpr Count kHead = kLastFit / 4;
  if (values.size() < kLastFit) return values;
  std::vector<double> ordered(kHead);
  for (Count k = 0; k < kHead; ++k) {
    const auto first = values.begin() + k * values.size() / kHead;
    const auto end = values.begin() + (k + 1) * values.size() / kHead;
    const auto chosen = first + (end - first) * (k * 40503 % 65536) / 65536;
    ordered[k] = *chosen;
    ordered.insert(ordered.end(), first, chosen);
    ordered.insert(ordered.end(), chosen + 1, end);
  }
  return ordered;
}

}  // namespace

// One call's values, of which `done` have been taken and `kept` also copied to `recent_`.
struct ColumnWatch::Feed {
  Values values;
  const Promise& promise;
  std::vector<Alarm>* alarms;  // null while stored values are counted again
  std::size_t workers = 1;
  std::size_t done = 0, kept = 0;

  Values next(std::size_t size) const { return values.slice(done, size); }
};

void ColumnWatch::keep(Feed& feed) {
  const std::size_t first = std::exchange(feed.kept, feed.done);
  if (!feed.alarms || first == feed.done) return;
  const Values taken = feed.values.slice(first, feed.done - first);
  recent_.append(taken);
  if (seasons_) seasons_->append(taken);
}

std::size_t ColumnWatch::take(const Values& values, const Promise& promise,
                              std::vector<Alarm>& alarms, std::size_t workers) {
  Feed feed{values, promise, &alarms, workers};
  if (known_ == kInReference && t() == 0) {
    feed.kept = feed.done = hold_back(values);
    if (opening_.size() < kOpening) return feed.done;
    take_opening(promise);
  }
  advance(feed);
  return feed.done;
}

void ColumnWatch::push(double x, const Promise& promise, std::vector<Alarm>& alarms) {
  const Count stop_at = next_stop();
  recent_.push(x);
  if (seasons_) seasons_->append(Values::of({&x, 1}));
  if (tracker_) tracker_->step(x, found_);
  if (!found_.empty() && settle(promise, alarms)) return;
  if (glance(promise, alarms)) return;
  if (t() == stop_at) stop(promise, alarms);
}

Count ColumnWatch::next_stop() const {
  if (!tracker_) return first_fit_;
  const Count epoch_end = epoch_start(t()) + epoch_length(t());
  return t() < known_ ? std::min(known_, epoch_end) : epoch_end;
}

Judge ColumnWatch::judge(const Promise& promise) const {
  return {promise, *tracker_, recent_, pasts_, known_, seen()};
}

// Goes from stop to stop. An alarm moves the next one, and a value that is not finite ends it all.
void ColumnWatch::advance(Feed& feed) {
  while (feed.done < feed.values.size) {
    if (feed.workers > 1) check_interrupt();
    const Count stop_at = next_stop(), earlier = earlier_;
    const std::size_t done = feed.done;
    const bool fenced = feed.alarms && fences_.at(t()).is_set();
    std::size_t room = std::min<Count>(feed.values.size - feed.done, stop_at - t());
    if (fenced) room = to_fence(feed, room);
    if (tracker_ && to_run_end() == 0 && room >= kRun) {
      skim(feed, room - room % kRun);
    } else {
      step_through(feed, std::min<Count>(room, kRun - t() % kRun));
    }
    if (!tracker_ || fenced || t() == stop_at) keep(feed);
    if (earlier != earlier_ || feed.done == done) continue;
    if ((fenced && glance(feed.promise, *feed.alarms)) || t() != stop_at) continue;
    feed.alarms ? stop(feed.promise, *feed.alarms) : remember();
  }
  keep(feed);
}

// How many of the next `room` values, and at most a tile, can be taken before a glance may matter.
std::size_t ColumnWatch::to_fence(const Feed& feed, std::size_t room) const {
  double buffer[kTile];
  const auto ahead = feed.next(std::min(room, to_run_end() ? to_run_end() : kTile)).read(buffer);
  const Band band = fences_.at(t());
  for (std::size_t size = kGlance - t() % kGlance; size < ahead.size(); size += kGlance) {
    if (band.excludes(ahead[size - 1])) return size;
  }
  return ahead.size();
}

// Takes at most a run, value by value. Returns whether it came to the end of that.
bool ColumnWatch::step_through(Feed& feed, std::size_t size) {
  double buffer[kRun];
  for (const double x : feed.next(size).read(buffer)) {
    if (!std::isfinite(x)) {
      feed.values.size = feed.done;
      return false;
    }
    ++feed.done;
    if (!tracker_) continue;
    tracker_->step(x, found_);
    if (found_.empty()) continue;
    keep(feed);
    if (!feed.alarms) found_.clear();
    if (feed.alarms && settle(feed.promise, *feed.alarms)) return false;
  }
  return true;
}

// Takes some of the next `size` values, which are whole runs.
void ColumnWatch::skim(Feed& feed, std::size_t size) {
  // An alarm or a gap wastes what lies beyond it, so look no further ahead than the call has come.
  const std::size_t ahead = std::min({size, feed.done, kAhead});
  if (feed.workers == 1 || ahead < kWorthThreads) {
    Survey survey;
    survey_tile(*tracker_, tracker_->trail(), t(), feed.next(std::min(size, kTile)), survey);
    adopt(feed, survey);
    return;
  }
  const std::size_t tasks = ahead / kTask, tiles = kTask / kTile;
  std::vector<Survey> surveys(tasks * tiles);
  fork_join(feed.workers, tasks, [&](std::size_t, std::size_t task) {
    const auto survey_from = [&](std::size_t tile, const Trail& trail, Survey& out) {
      const Values values = feed.values.slice(feed.done + tile * kTile, kTile);
      survey_tile(*tracker_, trail, t() + tile * kTile, values, out);
    };
    // Only the differences within a trail matter, so the tile before is enough to make one.
    Survey before;
    if (task > 0) survey_from(task * tiles - 1, Trail{}, before);
    const Trail* trail = task > 0 ? &before.trail : &tracker_->trail();
    for (std::size_t tile = task * tiles; tile < (task + 1) * tiles; ++tile) {
      survey_from(tile, *trail, surveys[tile]);
      trail = &surveys[tile].trail;
    }
  });
  for (const Survey& survey : surveys) {
    if (!adopt(feed, survey)) return;
  }
}

// Takes the tile that was surveyed. Returns whether it came to the end of it.
bool ColumnWatch::adopt(Feed& feed, const Survey& survey) {
  if (!survey.finite || !tracker_->adopt(survey)) {
    if (survey.size == kRun) return step_through(feed, kRun);
    // Only the runs that hold the trouble need go value by value.
    for (std::size_t left = survey.size; left > 0; left -= kRun) {
      Survey run;
      survey_tile(*tracker_, tracker_->trail(), t(), feed.next(kRun), run);
      if (!adopt(feed, run)) return false;
    }
    return true;
  }
  for (const Survey::Run& run : std::span(survey.runs, survey.size / kRun)) {
    tracker_->take(run, found_);
    feed.done += kRun;
    if (found_.empty()) continue;
    keep(feed);
    if (feed.alarms && settle(feed.promise, *feed.alarms)) return false;
    found_.clear();
  }
  return true;
}

// Judges the candidates. Returns whether the column has started afresh.
bool ColumnWatch::settle(const Promise& promise, std::vector<Alarm>& alarms) {
  const Judge now = judge(promise);
  for (const Candidate& candidate : found_) {
    if (!now.convicts(candidate)) continue;
    if (in_season(length_of(candidate.window))) continue;
    if (candidate.test == trend_ && is_slope(now, candidate)) {
      restart(kWary, trend_);
      return true;
    }
    const Alarm alarm = now.describe(candidate);
    const bool trusted = t() > kWary &&
                         looks_independent(now, std::max<std::size_t>(candidate.window, 4), 0) &&
                         !is_slope(now, candidate);
    raise(alarm, trusted ? kEager : kWary, alarms);
    fences_.follow(alarm);
    return true;
  }
  found_.clear();
  return false;
}

// Tests for a step. Returns whether the column has started afresh.
bool ColumnWatch::glance(const Promise& promise, std::vector<Alarm>& alarms) {
  if (t() % kGlance != 0 || !fences_.at(t()).is_set()) return false;
  const Count lag = fences_.step(promise, recent_, t(), t() - known_);
  if (lag == 0 || in_season(lag)) return false;
  raise(describe_step(recent_, seen(), lag), kWary, alarms);
  return true;
}

void ColumnWatch::start_history() {
  if (!seasons_) seasons_.emplace().append(Values::of(recent_.held()));
}

// Whether a season explains the last `length` values. Every test that fires asks this first, so a
// column has a history before it starts afresh.
bool ColumnWatch::in_season(Count length) {
  start_history();
  const double level = level_of_last(std::max(length, kGlance));
  if (seasons_->expect(level, t())) return true;
  seasons_->learn();
  return seasons_->expect(level, t());
}

double ColumnWatch::level_of_last(Count length) const {
  const std::vector<double> latest = recent_.last(std::min<Count>(length, 32));
  double mean = 0;
  for (const double x : latest) mean += x / latest.size();
  return mean;
}

void ColumnWatch::raise(const Alarm& alarm, Count first_fit, std::vector<Alarm>& alarms) {
  alarms.push_back(alarm);
  seasons_->move_to(level_of_last(alarm.at - alarm.since), alarm.at - alarm.since);
  restart(first_fit, std::min<std::size_t>(alarm.kind, kNoTrend));
}

void ColumnWatch::stop(const Promise& promise, std::vector<Alarm>& alarms) {
  const bool doubled = std::has_single_bit(t());
  if (doubled && t() <= kLastFit) {
    refit(promise);
    if (t() == kLastFit && wanders(judge(promise))) start_history();
    if (t() == kLastFit) recent_.release();
  } else {
    remember();
  }
  if (t() >= known_ && doubled) set_floors(promise, tracker_->counts());
  if (t() < kFirstDrift || t() <= known_) return;
  if (seasons_ && (seasons_->any() || fences_.season.is_set() || doubled)) {
    seasons_->learn();
    fences_.season = seasons_->fence();
    if (!seasons_->any() && t() - known_ >= kSettled) seasons_.reset();
  }
  if (const auto test = judge(promise).drift()) {
    if (!in_season(kRecent) && *test != trend_)
      alarms.push_back(judge(promise).describe_drift(*test));
    restart(kWary, *test);
  }
}

void ColumnWatch::remember() {
  if (pasts_.size() == kPasts) pasts_.erase(pasts_.begin());
  pasts_.push_back(tracker_->snapshot());
  tracker_->widen();
}

// Fits the bins to the first quarter of the values, and counts the others again.
void ColumnWatch::refit(const Promise& promise) {
  const std::span<const double> all = recent_.all();
  const std::size_t head = std::bit_floor(all.size()) / 4;
  tracker_.emplace(Bins::fitted(all.first(head))).widen();
  pasts_.clear();
  Feed again{Values::of(all.subspan(head)), promise, nullptr};
  advance(again);
}

void ColumnWatch::set_floors(const Promise& promise, const Counts& counts) {
  const Count live = tracker_->first() + total_of(counts) - known_;
  tracker_->set_floors(floors_of(promise, tracker_->bins(), counts, live, tracker_->widen()));
  floor_counts_ = counts;
}

void ColumnWatch::restart(Count first_fit, std::size_t trend) {
  const Count earlier = seen();
  std::optional<Seasons> seasons = std::move(seasons_);
  *this = ColumnWatch();
  seasons_ = std::move(seasons);
  fences_.season = seasons_->fence();
  earlier_ = earlier;
  first_fit_ = first_fit;
  trend_ = trend;
}

// Holds back the start of a reference, and returns how many of `values` it took.
std::size_t ColumnWatch::hold_back(const Values& values) {
  const std::size_t first = opening_.size();
  opening_.resize(std::min(first + values.size, kOpening));
  values.slice(0, opening_.size() - first).copy_to(opening_.data() + first);
  const auto is_finite = [](double x) { return std::isfinite(x); };
  opening_.erase(std::find_if_not(opening_.begin() + first, opening_.end(), is_finite),
                 opening_.end());
  return opening_.size() - first;
}

void ColumnWatch::take_opening(const Promise& promise) {
  if (opening_.empty()) return;
  // The history needs the values in their own order.
  Seasons seasons;
  seasons.append(Values::of(opening_));
  const std::vector<double> values = head_first(std::exchange(opening_, {}));
  std::vector<Alarm> none;
  Feed feed{Values::of(values), promise, &none};
  advance(feed);
  seasons_ = std::move(seasons);
}

void ColumnWatch::begin_reference() {
  known_ = kInReference;
  first_fit_ = kVouched;
}

Count ColumnWatch::end_reference(const Promise& promise) {
  take_opening(promise);
  known_ = t();
  if (!tracker_) {
    first_fit_ = kWary;
    return known_;
  }
  seasons_->learn();
  fences_.season = seasons_->fence();
  if (pasts_.back().t != known_) remember();
  set_floors(promise, tracker_->counts());
  trend_ = escape_of(tracker_->counts()).value_or(kNoTrend);
  return known_;
}

}  // namespace steinbound::watch
