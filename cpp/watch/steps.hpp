// A test on the raw values, for the steps that bins miss: those that come before the bins are
// fitted, and those beyond a season that already fills the outermost bins.
#pragma once

#include <optional>

#include "watch/alarm.hpp"
#include "watch/promise.hpp"
#include "watch/recent.hpp"
#include "watch/seasons.hpp"

namespace steinbound::watch {

// The test is made at multiples of this count, on at least as many values.
inline constexpr Count kGlance = 16;

struct Fences {
  static constexpr Count kLastReturn = 768;

  Band season;
  // Up to kLastReturn values after a plain step, the stream is held to be near where it went.
  double centre = 0, radius = INFINITY;

  void follow(const Alarm& alarm);
  // All that is outside this band at count t may be the end of a step.
  Band at(Count t) const;
  // How many of the latest values make a step, or 0.
  Count step(const Promise& promise, const Recent& recent, Count t, Count live) const;
};

}  // namespace steinbound::watch
