// Exact distances without a full sort. One pass counts the points in cells. The meter settles
// most cells from the counts, and a second pass copies out the points of the rest, which are sorted
// if they are few and refined in the same way if not.
#pragma once

#include "distance/exact/counts.hpp"
#include "distance/exact/meter.hpp"

namespace steinbound::exact {

// Fewer points than this do not repay the start of a thread.
inline constexpr std::size_t kPointsAWorker = 1 << 16;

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
