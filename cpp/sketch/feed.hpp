// From users' values and weights to sketches. Each function throws a Refusal for a bad row.
#pragma once

#include <span>

#include "base/rows.hpp"
#include "sketch/draft.hpp"

namespace steinbound::sketch {

// Adds all of the rows, or none of them.
void feed_whole(Sketch& sketch, const Rows& rows, bool omit_nan);

// Shares the rows among the drafts, each on its own thread. After a refusal, discard them. `shift`
// is that of the sketch which they will join, so they need no finer cells.
void feed_drafts(std::span<Draft> drafts, const Rows& rows, bool omit_nan, unsigned shift);

}  // namespace steinbound::sketch
