// Runs a path over a segment of a stream, on one thread or several.
#pragma once

#include <vector>

#include "base/rows.hpp"
#include "stream/path.hpp"
#include "stream/profile.hpp"
#include "stream/tally.hpp"

namespace steinbound::stream {

// How far a stream has come.
struct Position {
  std::uint64_t n = 0;
  Totals totals{};
};

// The pieces that a run adds to a profile.
struct Pieces {
  Spacing spacing;
  std::vector<Stretch> stretches{};
};

// Blocks are counted from the segment's first value. Their totals are joined in the same order for
// any number of workers, so every z is the same to the last bit. Each function throws Refusal.
struct Segment {
  const Path& path;
  const Parameters& parameters;
  Rows columns;

  // Advances `position` past the segment, and returns the tally of its points. It must have at most
  // kMostInOneTally values. Its stretches are appended to `pieces`, if there are any.
  Tally replay(Position& position, std::size_t workers, Pieces* pieces = nullptr) const;

  // The same on one thread, also listing the points as atoms, in the stream's order.
  Tally replay(Position& position, std::vector<Cell>& atoms) const;

  // Writes each value's z, and tallies nothing. Every value must make a point.
  void trace(Position& position, double* z, std::size_t workers) const;

  // The segment's own totals for the slots of one round, given its start's for the rounds before.
  // Those it returns as they stand at its end.
  Position summarise(const Position& start, int round, std::size_t workers) const;
};

// Advances the count, and the slots up to one round, by a segment's summary for that round.
void join(const Path& path, int round, const Position& summary, Position& position);

}  // namespace steinbound::stream
