// The saved form of a watch, which docs/formats/watch.md draws. What can be worked out again is
// left out: scores, sums, floors, and everything but the values while a column still holds them
// all.
#include <functional>

#include "watch/watch.hpp"

namespace steinbound::watch {
namespace {

constexpr Count kMostValues = Count{1} << 53;

void write_counts(ByteWriter& out, const Counts& counts) {
  for (const Count count : counts) out.integer(count);
}

Counts read_counts(ByteReader& in, const char* field, Count total) {
  Counts counts;
  for (Count& count : counts) count = in.integer(field, total);
  if (total_of(counts) != total) in.require(false, std::string("its ") + field + " do not add up");
  return counts;
}

// The windows that have filled at least once are the first ones, and only they have records.
void write_records(ByteWriter& out, std::span<const Records> all) {
  const auto filled = std::ranges::count_if(all, [](auto& each) { return each[0] != kNoRecord; });
  out.integer(filled);
  for (const Records& records : all.first(filled)) {
    for (const std::int64_t record : records) out.integer(std::abs(record));
  }
}

std::vector<Records> read_records(ByteReader& in, std::size_t windows) {
  std::vector<Records> all(in.integer("number of windows", windows));
  for (std::size_t window = 0; window < all.size(); ++window) {
    for (std::size_t test = 0; test < kTests; ++test) {
      const std::int64_t sum =
          in.integer("record", std::min(length_of(window), kMostValues) * kTopScore);
      all[window][test] = test % 2 ? -sum : sum;
    }
  }
  return all;
}

}  // namespace

void Tracker::write(ByteWriter& out) const {
  for (const double edge : bins_.edges) out.real(edge);
  write_counts(out, bins_.head);
  write_counts(out, now_.counts);
  write_records(out, records_);
  for (const auto& [t, counts] : marks()) write_counts(out, counts);
}

Tracker Tracker::read(ByteReader& in, Count t, std::span<const double> recent) {
  Bins bins;
  for (double& edge : bins.edges) edge = in.real("edges");
  in.require(
      std::ranges::adjacent_find(bins.edges, std::not_fn(std::less_equal())) == bins.edges.end(),
      "its edges are out of order");
  bins.head = read_counts(in, "head's counts", kLastFit / 4);
  bins.score();
  Tracker tracker(bins);
  tracker.t_ = t;
  tracker.now_.counts = read_counts(in, "counts", tracker.counted());
  const std::vector<Records> filled = read_records(in, tracker.widen());
  std::ranges::copy(filled, tracker.records_.begin());
  for (std::size_t window = 0; window < kShortWindows; ++window) {
    const Records& records = tracker.records_[window];
    in.require(records[0] != kNoRecord, "a short window has no record");
    Reach& reached = tracker.reached_[window] = {0, 0};
    for (std::size_t s = 0; s < kScores; ++s) {
      reached.most |= static_cast<Packed>(records[2 * s]) << 16 * s;
      reached.least |= static_cast<Packed>(-records[2 * s + 1]) << 16 * s;
    }
  }
  for (const auto& [at, unread] : tracker.marks()) {
    const Counts counts = read_counts(in, "earlier counts", at - tracker.first_);
    for (std::size_t level = kShortLevels; level < tracker.records_.size() / 2; ++level) {
      if (at % (Count{1} << level) != 0 || (t - at) >> level >= kSlots) continue;
      tracker.marks_[level - kShortLevels][slot(at, level)] = {counts, bins.sums_of(counts)};
    }
  }
  tracker.now_.sums = tracker.marks_[0][slot(t, kShortLevels)].sums;
  Packed total = 0;
  for (Count at = t - recent.size(); const double x : recent) {
    total += bins.scores[bins.bin_of(x)];
    const std::size_t levels = std::countr_zero(++at | kRun / 2) + 1;
    for (std::size_t level = 0; level < levels; ++level) {
      tracker.trail_.totals[level][slot(at, level)] = total;
    }
  }
  return tracker;
}

void ColumnWatch::write(ByteWriter& out) const {
  for (const Count field : {earlier_, t(), known_, first_fit_, Count{trend_}}) out.integer(field);
  const auto& [season, centre, radius] = fences_;
  for (const double field : {season.low, season.high, centre, radius}) out.real(field);
  out.integer(seasons_.has_value());
  if (seasons_) seasons_->write(out);
  out.reals(recent_.held());
  if (!tracker_) return;
  write_counts(out, floor_counts_);
  if (t() < kLastFit) return;
  tracker_->write(out);
  out.integer(pasts_.size());
  for (const Past& past : pasts_) {
    out.integer(past.t);
    write_counts(out, past.counts);
    write_records(out, past.records);
  }
}

ColumnWatch ColumnWatch::read(ByteReader& in, const Promise& promise) {
  ColumnWatch column;
  column.earlier_ = in.integer("earlier count", kMostValues);
  const Count t = in.integer("count", kMostValues);
  column.known_ = in.integer("reference's length", t);
  column.first_fit_ = in.integer("first fit");
  in.require(
      column.first_fit_ == kWary || column.first_fit_ == kEager || column.first_fit_ == kVouched,
      "its first fit is unknown");
  column.trend_ = in.integer("trend", kNoTrend);
  auto& [season, centre, radius] = column.fences_;
  for (double* field : {&season.low, &season.high, &centre, &radius}) *field = in.real("fences");
  if (in.integer("number of histories", 1)) column.seasons_ = Seasons::read(in);
  const std::vector<double> held = in.finites("values", kLastFit);
  in.require(held.size() == (t < kLastFit ? t : kRecent), "its values do not match its count");
  column.recent_ = Recent(t, held);
  if (t < column.first_fit_) return column;

  const Count head = std::min(std::bit_floor(t), kLastFit) / 4;
  const Count floored = std::max(std::bit_floor(t), column.known_);
  const Counts floor_counts = read_counts(in, "floors' counts", floored - head);
  if (t < kLastFit) {
    column.refit(promise);
  } else {
    const std::size_t windows = column.tracker_.emplace(Tracker::read(in, t, held)).widen();
    column.pasts_.resize(in.integer("number of snapshots", kPasts));
    for (Past& past : column.pasts_) {
      past.t = in.integer("snapshot's count", t);
      in.require(past.t > head, "a snapshot lies in its head");
      past.counts = read_counts(in, "snapshot's counts", past.t - head);
      past.records = read_records(in, windows);
    }
  }
  column.set_floors(promise, floor_counts);
  return column;
}

std::string Watch::to_bytes() const {
  ByteWriter out;
  for (const double setting : {promise_.alpha, promise_.every, promise_.tolerance})
    out.real(setting);
  for (const Count field : {promise_.columns, Count{is_table_}, n()}) out.integer(field);
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    columns_[column].write(out);
    gaps_[column].write(out);
  }
  out.integer(alarms_.size());
  for (const Alarm& alarm : alarms_) {
    for (const Count field : {alarm.at, alarm.since, alarm.column * kTests + alarm.kind}) {
      out.integer(field);
    }
    for (const auto& [low, middle, high] : {alarm.before, alarm.after}) {
      for (const double value : {low, middle, high}) out.real(value);
    }
  }
  return out.bytes();
}

Watch Watch::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  Promise promise{in.finite("alpha"), in.finite("rate"), in.finite("tolerance")};
  // No column takes fewer than seven words.
  promise.columns = in.integer("number of columns", std::min(kMostColumns, bytes.size() / 56));
  const bool is_table = in.integer("shape", 1);
  in.require(promise.alpha > 0 && promise.alpha < 1 && (promise.every == 0 || promise.every >= 1) &&
                 promise.tolerance >= 0 && promise.tolerance < 1 &&
                 (promise.columns == 1 || (is_table && promise.columns > 1)),
             "its settings are out of range");
  Watch watch(promise, is_table);
  const Count n = in.integer("number of rows", kMostValues);
  watch.rows_ = is_table ? n : 0;
  for (std::size_t column = 0; column < promise.columns; ++column) {
    watch.columns_[column] = ColumnWatch::read(in, promise);
    watch.gaps_[column] = Gaps::read(in, n);
    in.require(watch.columns_[column].seen() + watch.gaps_[column].missing() == n,
               "a column's count is not its number of rows");
  }
  watch.alarms_.resize(in.integer("number of alarms", kAlarmsKept));
  for (Alarm& alarm : watch.alarms_) {
    alarm.at = in.integer("alarm's row", n);
    alarm.since = in.integer("alarm's start", alarm.at);
    const Count which = in.integer("alarm's column and kind", promise.columns * kTests - 1);
    alarm.column = which / kTests;
    alarm.kind = which % kTests;
    for (Typical* typical : {&alarm.before, &alarm.after}) {
      *typical = {in.real("alarm"), in.real("alarm"), in.real("alarm")};
    }
  }
  in.finish();
  return watch;
}

}  // namespace steinbound::watch
