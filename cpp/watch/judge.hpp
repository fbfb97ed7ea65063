// Whether a new record, or a drift out of the bins, is an alarm; and if so, what to say about it.
#pragma once

#include <optional>

#include "watch/alarm.hpp"
#include "watch/promise.hpp"
#include "watch/recent.hpp"
#include "watch/tracker.hpp"

namespace steinbound::watch {

// Bins are first fitted, and tests begin, when a season of 300 values has been seen whole; or
// sooner, where the stream has shown that it has no season, or a reference vouches for it.
inline constexpr Count kWary = 512, kEager = 128, kVouched = 64;

// Snapshots are taken four times in each doubling of the count. This is the last such count.
constexpr Count epoch_length(Count t) { return std::bit_floor(t) / 4; }
constexpr Count epoch_start(Count t) { return t & -epoch_length(t); }

// A view of one column at one moment.
struct Judge {
  const Promise& promise;
  const Tracker& tracker;
  const Recent& recent;
  std::span<const Past> pasts;
  Count known;  // how many of the tracker's values were the reference
  Count seen;   // the column's values in all, across its alarms

  bool convicts(const Candidate& candidate) const;
  // At the start of an epoch: the test of the level, if most values have left the head's range.
  std::optional<std::size_t> drift() const;

  Alarm describe(const Candidate& candidate) const;
  Alarm describe_drift(std::size_t test) const;

  Count live() const { return tracker.t() - known; }
  Counts counts_of_last(Count length) const;
};

// The alarm for a step in the last `lag` of a column's `seen` values.
Alarm describe_step(const Recent& recent, Count seen, Count lag);

// The test of the level that the counts point to, if most lie in one of the outermost bins.
std::optional<std::size_t> escape_of(const Counts& counts);

// For each window and test, a sum that falls well short of an alarm under these counts.
std::vector<Records> floors_of(const Promise& promise, const Bins& bins, const Counts& counts,
                               Count live, std::size_t windows);

}  // namespace steinbound::watch
