// The two passes over the points of both sides, on a grid that was placed for them.
#pragma once

#include <array>
#include <vector>

#include "distance/exact/kernels.hpp"

namespace steinbound::exact {

using Sides = std::array<Side, 2>;

// The points of some cells, in the order of the cells.
struct Extract {
  std::array<Scratch<double>, 2> values, weights;
  double moment = 0;  // as Meter::take_moment takes it

  Side side(std::size_t which, std::size_t first, std::size_t count) const;
};

class CellCounts {
 public:
  // Makes the first pass, which counts the points in each cell.
  CellCounts(const Sides& sides, const LineSpan& extent, std::size_t count, int depth,
             double fineness, std::size_t workers);

  std::size_t cells() const { return placed_.grid.cells(); }
  std::span<const double> edges() const { return placed_.edges.span(); }
  // Whether the middle one of each three cells holds a single value.
  bool pivoted() const { return placed_.grid.pivots != nullptr; }
  LineSpan extent_of(std::size_t first, std::size_t end) const;

  // Each has one more entry than there are cells, for the points that the extent does not own.
  std::span<const std::uint64_t> counts(std::size_t side) const { return counts_[side].span(); }
  std::span<const Sum<>> masses(std::size_t side) const { return masses_[side]; }
  Oddities oddities() const { return oddities_; }

  // Makes a further pass. `open` lists the cells with that standing, which have not been extracted
  // before and hold fewer than 2^32 points in all. A unit of weight moves D by its side's jump.
  Extract extract(std::span<const Standing> standings, std::span<const std::uint32_t> open,
                  bool moments, std::array<double, 2> jumps);

 private:
  // A stretch of one side that a thread takes. Its counts later become its write positions.
  struct Slice {
    std::size_t side;
    Side points;
    std::vector<std::uint32_t> counts;
    std::vector<Sum<>> masses;
    Oddities oddities;
    double moment = 0;
  };

  std::size_t workers_;
  PlacedGrid placed_;
  std::vector<Slice> slices_;
  std::array<Scratch<std::uint64_t>, 2> counts_;
  std::array<std::vector<Sum<>>, 2> masses_;
  Oddities oddities_;
};

}  // namespace steinbound::exact
