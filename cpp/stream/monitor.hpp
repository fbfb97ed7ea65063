// The state of one stream. A monitor is a value that never changes: an update returns a new one, so
// a refused update has nothing to undo, and any number of threads may read.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stream/replay.hpp"
#include "stream/settings.hpp"

namespace steinbound::stream {

// The first values are kept as they came. Until there are this many, the distances are exact.
inline constexpr std::size_t kHead = 4096;

// A tally, and where the stream stood at its end.
struct Mark {
  Position position;
  Tally tally;

  void write(ByteWriter& out, const Path& path) const;
  static Mark read(ByteReader& in, const Path& path);
};

// What some values add to a monitor. The marks are cut where the history needs a row.
struct Progress {
  std::vector<Mark> marks;
  std::vector<Stretch> stretches;

  // For another process of the same release.
  std::string to_bytes(const Path& path) const;
  static Progress from_bytes(std::string_view bytes, const Path& path);
};

// One row of the history.
struct Reading {
  std::uint64_t n;
  Distances distances;
  double peak;
};

// A monitor with all its values taken into account, in the units of the data or of the limit law.
struct Snapshot {
  Measure measure;
  double peak;
  std::uint64_t peak_at;
  double largest_deviation;
  double partial_sum;
  // Each is NaN unless the path estimates it.
  double mean;
  double std;
  double long_run_std;
};

class Monitor {
 public:
  explicit Monitor(Settings settings);

  Monitor updated(Rows columns, std::size_t workers) const;

  const Settings& settings() const { return settings_; }
  const Path& path() const { return *path_; }
  std::uint64_t n() const { return done_.position.n + held_.x.size(); }
  Rows head() const { return (head_ ? *head_ : held_).columns(); }

  Snapshot snapshot() const { return snapshot_of(done_, held_.columns()); }
  // At each power of two at which there was a point, and now.
  std::vector<Reading> history() const;
  // The profile of all the values, or of the head alone. Its sums are of deviations times scale().
  std::vector<Stretch> stretches(bool of_head) const;
  double scale() const { return parameters_.scale; }

  // No number of values from this range can be refused, with companions from 0 to kOrdinary. It may
  // be empty.
  static constexpr double kOrdinary = 1e100;
  std::pair<double, double> ordinary_range() const;

  // A stream may be run in pieces elsewhere once its parameters are fixed: start from position() of
  // a flushed monitor, summarise and join round by round, replay, and absorb the progress in order.
  bool is_tuned() const { return head_ && is_scaled_; }
  Monitor flushed() const;
  const Position& position() const { return done_.position; }
  Segment segment(const Rows& columns) const { return {*path_, parameters_, columns}; }
  Progress replay(Position start, const Rows& columns, std::size_t workers) const;
  Monitor absorbed(const Progress& progress) const;

  std::string to_bytes() const;
  static Monitor from_bytes(std::string_view bytes, int version);

 private:
  struct Held {
    std::vector<double> x;
    std::vector<double> companion;

    Rows columns() const { return {Values::of(x), Values::of(companion)}; }
    void append(const Rows& more);
  };

  void choose_frame(const Values& x);
  void fit_grid();
  void run_held();
  void upgrade_from_version_1();
  void absorb(const Progress& progress);
  Snapshot snapshot_of(Mark mark, const Rows& rest) const;
  void add_reading(std::vector<Reading>& readings, const Mark& mark, const Rows& rest = {}) const;
  std::vector<Reading> past_readings() const;

  Settings settings_;
  PathId path_;
  Parameters parameters_;
  bool is_scaled_;  // false while the scale waits for a deviation that is not 0

  // Blocks are anchored to the stream's own count, whatever its chunks, so the values of an
  // unfinished block are held back. So is the whole head, until it is complete.
  Mark done_;
  Profile profile_;  // ends where done_ does
  Held held_;
  std::shared_ptr<const Held> head_;

  // A short stream would spend longer on its history than on its values, so its marks are kept
  // whole and read on demand. They come before the readings.
  std::vector<std::shared_ptr<const Mark>> unread_;
  std::vector<Reading> readings_;
};

}  // namespace steinbound::stream
