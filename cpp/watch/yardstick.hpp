// What a stream's own past says is ordinary. All of this only ever withholds an alarm.
#pragma once

#include "watch/judge.hpp"

namespace steinbound::watch {

// Whether the stream, before this window, behaved as independent values do.
bool looks_independent(const Judge& judge, std::size_t window, std::size_t test);

// Whether an exponent of `ratio` times its threshold is more than the past's dependence explains.
bool outdoes_past(const Judge& judge, const Candidate& candidate, double ratio);

// Whether the window lies far outside what came before. Ranks cannot tell that from the top of a
// season, so on a smooth stream they would be slow to see even the largest jump.
bool is_leap(const Judge& judge, const Candidate& candidate);

// Whether the window is a long stretch that lies mostly outside the head's range, where few values
// lay before. A stream that has been climbing all along has a past that looks like dependence, and
// would excuse any height.
bool has_left_head(const Judge& judge, const Candidate& candidate);

// For how long one value has come over and over, in a stream that had not repeated itself; or 0.
Count stuck_for(const Judge& judge);

// Whether the level over 128 values has moved further than a few thousand independent ones allow.
bool wanders(const Judge& judge);

// Whether the level had been moving this way ever since the head, so that the window is one more
// stretch of a slope and no step.
bool is_slope(const Judge& judge, const Candidate& candidate);

}  // namespace steinbound::watch
