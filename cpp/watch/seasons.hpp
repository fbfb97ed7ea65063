// A coarse history that outlives alarms, and the long seasons that it shows.
#pragma once

#include <cmath>
#include <deque>
#include <span>

#include "base/bytes.hpp"
#include "base/values.hpp"
#include "watch/bins.hpp"

namespace steinbound::watch {

struct Band {
  double low = -INFINITY, high = INFINITY;

  bool excludes(double x) const { return x < low || x > high; }
  bool is_set() const { return low > -INFINITY || high < INFINITY; }
};

class Seasons {
 public:
  void append(const Values& values);

  // Looks for the seasons afresh. One that is not found again lives on for as long as it took to
  // find, since an outage may hide it.
  void learn();
  bool any() const;

  // Whether the stream was near `level` at this point of a season, one or two turns ago. A stage of
  // a great `age` has learnt the season for itself, and more finely.
  bool expect(double level, Count age) const;
  // Well outside all that the latest turns did.
  Band fence() const;
  // An alarm has made `level` normal for this point of the season, since `lag` values ago.
  void move_to(double level, Count lag);

  void write(ByteWriter& out) const;
  static Seasons read(ByteReader& in);

 private:
  static constexpr std::size_t kMeans = 512, kScales = 3;
  static constexpr Count block_of(std::size_t scale) { return Count{16} << 3 * scale; }

  // The means of the latest blocks of one length. Its other counts are in blocks too.
  struct Scale {
    std::deque<double> means;    // the latest first
    double partial = 0;          // of the next mean
    Count period = 0, life = 0;  // there is a season for `life` more blocks
    double swing = 0;
    Count fresh = 0;    // the means since the last change,
    double offset = 0;  // and what it added to the older ones

    void learn(Count shortest);
    double mean(Count back) const;
    Band range(Count nearest, Count furthest) const;
  };

  void close_block();

  Count count_ = 0;
  std::array<Scale, kScales> scales_;
};

}  // namespace steinbound::watch
