// Exact distances without a full sort. One pass counts the points in cells. The meter settles
// most cells from the counts, and a second pass copies out the points of the rest, which are sorted
// if they are few and refined in the same way if not.
#pragma once

#include <algorithm>

#include "distance/exact/counts.hpp"
#include "distance/exact/meter.hpp"

namespace steinbound::exact {

// A thread needs a millisecond of work or more, since on a busy machine it may wait that long to
// start, and the caller with it.
inline std::size_t workers_for(std::size_t points, std::size_t workers) {
  return std::clamp<std::size_t>(points >> 20, 1, workers);
}

struct RefineOptions {
  std::array<bool, 2> omit_nan{};
  std::size_t workers = 1;
};

// Gives the meter its next distance, between the two sides. Returns false, and leaves the
// meter as it was, if the input needs a closer look first: a side is empty, or has a NaN that may
// not be omitted, an infinity that the meter does not accept, or weights that are invalid or of
// an extreme size.
[[nodiscard]] bool refine(Sides sides, const RefineOptions& options, Meter& meter);

}  // namespace steinbound::exact
