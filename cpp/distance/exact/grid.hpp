// Cells that are even near the densest part of the data and widen geometrically away from it.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "distance/exact/side.hpp"

namespace steinbound::exact {

// Counted in steps from `centre`, and with 2^bits added, a point's distance is a float whose
// leading bits number its cell. A step is a power of two and all of this is exact, so a cell holds
// just the points between its two edges. The first and last cells reach to the ends of the extent.
//
// With pivots each cell is cut in three: below its pivot, the pivot itself, and above it. A value
// that is tied many times then has a cell of its own, in which nothing is left to find out.
struct Grid {
  LineSpan extent;
  double lowest, highest;  // points are clamped to these
  double step;
  double per_step[2];  // two factors of 1 / step, which itself overflows for subnormal data
  double centre;       // in steps
  int bits;            // each doubling of the distance has 2^bits cells
  std::int64_t first;  // the number of the first cell, counted from the centre
  std::size_t plain_cells;
  bool by_bits =
      false;  // for data of every magnitude: the point's own leading bits number its cell
  const double* pivots = nullptr;  // one for each plain cell, and a spare

  // Short cuts for ties: every value, if the data seem to take only a few, and the value that most
  // points have, if there is one. That one is a pivot.
  struct Tie {
    double value;
    std::size_t cell;
  };
  static constexpr std::size_t kFew = 16;
  std::size_t few = 0;
  Tie common[kFew];
  std::optional<Tie> dominant;

  // Points that the extent does not own, NaN among them, fall in one more cell with this index.
  std::size_t cells() const { return pivots ? 3 * plain_cells : plain_cells; }
  // Whether it is of the usual kind, and on the whole line.
  bool is_simple() const {
    return !by_bits && !pivots && std::isinf(extent.start) && std::isinf(extent.last);
  }
};

// A grid with the memory that it points to.
struct PlacedGrid {
  Grid grid;
  Scratch<double> pivots;
  Scratch<double> edges;  // one more than there are cells
};

// Fits a grid to a subsample of the `count` points that the extent owns. Any grid gives the right
// distance; a good one leaves few points to sort. `depth` varies the subsample, and `fineness`
// multiplies the number of cells.
PlacedGrid place_grid(std::span<const Side, 2> sides, const LineSpan& extent, std::size_t count,
                      int depth, double fineness);

}  // namespace steinbound::exact
