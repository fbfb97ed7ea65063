#pragma once

#include "watch/bins.hpp"

namespace steinbound::watch {

// A middle value, between the 5% and the 95% points.
struct Typical {
  double low, middle, high;
};

// A column counts `at` and `since` in its own values, and the watch turns them into rows.
struct Alarm {
  Count at, since;
  std::uint32_t column, kind;  // the kind is the number of a test
  Typical before, after;
};

}  // namespace steinbound::watch
