// A weighted measure on the line, known by the mass and first moment in each cell of one fixed
// grid.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "simd/dispatch.hpp"

namespace steinbound {

// Even cells of width 1/128 on [-8, 8), then 32 cells an octave, and a last one that is unbounded.
namespace grid {

inline constexpr int kPerUnit = 128;
inline constexpr double kEvenReach = 8;
inline constexpr int kEven = 1024;  // even cells on each side of 0
inline constexpr int kHalf = 2048;  // all cells on each side of 0
inline constexpr int kSize = 2 * kHalf;
inline constexpr int kDroppedBits = 47;  // of the 52 in a mantissa
inline constexpr auto kReachBits = std::bit_cast<std::uint64_t>(kEvenReach);

// The cell [edge(i), edge(i + 1)) that holds z.
inline int cell_of(double z) {
  if (z >= -kEvenReach && z < kEvenReach) {
    const double steps = z * kPerUnit;
    const int whole = static_cast<int>(steps);
    return kHalf + whole - (whole > steps);
  }
  // A cell holds its left edge, which on the negative side is the one further from 0.
  const std::uint64_t bits = std::bit_cast<std::uint64_t>(z < 0 ? -z : z) - (z < 0);
  const auto beyond =
      std::min<std::uint64_t>((bits - kReachBits) >> kDroppedBits, kHalf - kEven - 1);
  const int rank = kEven + static_cast<int>(beyond);
  return z < 0 ? kHalf - 1 - rank : kHalf + rank;
}

inline double edge(int cell) {
  const int rank = cell < kHalf ? kHalf - cell : cell - kHalf;
  if (rank <= kEven) return (cell - kHalf) * (1.0 / kPerUnit);
  const auto beyond = static_cast<std::uint64_t>(rank - kEven);
  const double size = rank == kHalf ? std::numeric_limits<double>::infinity()
                                    : std::bit_cast<double>(kReachBits + (beyond << kDroppedBits));
  return cell < kHalf ? -size : size;
}

}  // namespace grid

struct Content {
  double mass = 0;    // Σ w
  double moment = 0;  // Σ w z

  void add(const Content& other) {
    mass += other.mass;
    moment += other.moment;
  }
};

// Mass somewhere in [left, right], with its mean position. An atom has left == right.
struct Cell {
  double left;
  double right;
  double mass;
  double centre;
};

// Stores only a run of cells around those in use.
class Cells {
 public:
  // The content of cell `low`, followed by those up to `high`.
  Content* open(int low, int high) {
    if (low < first_ || high >= first_ + static_cast<int>(contents_.size())) grow(low, high);
    return &contents_[low - first_];
  }

  // Cells on one grid merge by addition.
  void merge(const Cells& other);

  // The cells that hold mass, in order, cut back to [-reach, reach].
  std::vector<Cell> occupied(double reach) const;

  void write(ByteWriter& out) const;
  static Cells read(ByteReader& in);

 private:
  void grow(int low, int high);

  int first_ = 0;
  std::vector<Content> contents_;
};

// Points come to the cells in blocks of this many.
inline constexpr std::size_t kBlock = 512;

// A block of weighted points that lie within [lowest, highest].
struct Points {
  double* z;
  double* w;
  double lowest;
  double highest;
};

struct CellKernels {
  // Adds the points to the cells and returns their mass, or adds nothing and returns NaN if any
  // point is NaN.
  double (*deposit)(const Points& points, Cells& cells);

  template <simd::Isa>
  static const CellKernels& build();
};

}  // namespace steinbound
