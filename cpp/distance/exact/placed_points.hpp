// A block of points, and the cell of each. Include only from *.simd.cpp files.
#pragma once

#include <bit>
#include <cstring>
#include <limits>

#include "base/prefetch.hpp"
#include "distance/exact/grid.hpp"
#include "simd/batch.hpp"

namespace steinbound::exact {
namespace {

using simd::Batch;
using simd::kLanes;
using simd::Mask;
using Integers = xsimd::batch<std::int64_t>;

constexpr std::size_t kBlock = 512, kChunk = 32;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

XSIMD_INLINE Integers bits_of(Batch x) { return xsimd::bitwise_cast<std::int64_t>(x); }
XSIMD_INLINE Batch from_bits(Integers bits) { return xsimd::bitwise_cast<double>(bits); }
XSIMD_INLINE Integers choose(Mask mask, Integers yes, Integers no) {
  return bits_of(xsimd::select(mask, from_bits(yes), from_bits(no)));
}

// The arithmetic of a Grid, on vectors. Cells are numbered from the centre here.
template <bool ByBits>
class Ruler {
 public:
  explicit Ruler(const Grid& grid)
      : lowest_(grid.lowest),
        highest_(grid.highest),
        step_(grid.step),
        per_step_{grid.per_step[0], grid.per_step[1]},
        centre_(grid.centre),
        base_(static_cast<double>(std::int64_t{1} << grid.bits)),
        shift_(52 - grid.bits),
        awkward_(grid.per_step[0] < 1 || grid.per_step[1] != 1) {}

  // NaN becomes the lowest value, which xsimd::max does not promise.
  XSIMD_INLINE Batch clamped(Batch x) const {
    return xsimd::min(Batch(x.data > lowest_.data ? x.data : lowest_.data), highest_);
  }

  // Of a clamped point.
  XSIMD_INLINE Integers number_of(Batch x) const {
    if constexpr (ByBits) {
      const Integers size = bits_of(xsimd::abs(x));
      return choose(x < 0.0, ~shifted(size - 1), shifted(size));
    }
    Batch steps = x * per_step_[0];
    if (awkward_) {
      // A tiny negative point must not underflow into the cell that starts at 0.
      steps *= per_step_[1];
      steps = xsimd::select(x < 0.0, xsimd::min(steps, Batch(-1.0)), steps);
    }
    const Batch away = xsimd::floor(steps) - (centre_ - 0.5);
    return shifted(bits_of(xsimd::abs(away) + base_) - bits_of(base_)) ^ (bits_of(away) >> 63);
  }

  XSIMD_INLINE Batch edge_of(Integers number) const {
    const Integers size = xsimd::abs(number) << shift_;
    const Batch sign = from_bits(number) & Batch(-0.0);
    if constexpr (ByBits) return from_bits(size) | sign;
    return (((from_bits(bits_of(base_) + size) - base_) | sign) + centre_) * step_;
  }

 private:
  XSIMD_INLINE Integers shifted(Integers bits) const {
    return xsimd::bitwise_cast<std::int64_t>(xsimd::bitwise_cast<std::uint64_t>(bits) >> shift_);
  }

  Batch lowest_, highest_, step_, per_step_[2], centre_, base_;
  int shift_;
  bool awkward_;
};

// A short block is padded to whole chunks with NaN, of weight 0.
class PlacedPoints {
 public:
  const double* values;
  const double* weights;
  std::size_t size, padded;
  alignas(64) std::int64_t cells[kBlock];
  alignas(64) double offsets[kBlock];  // from the left edge of the cell

  // `block` starts at row `first` of the side.
  XSIMD_INLINE PlacedPoints(const Side& side, std::size_t first, const Block& block)
      : values(block.x.data()),
        weights(side.paired() ? block.companion.data() : nullptr),
        source_(side.Rows::slice(first, 0)) {
    if (side.origin) values = side.less_origin(block.x, value_buffer_);
    resize(block.size());
  }

  // Drops the points that equal `value` from an unweighted block, and returns their number.
  std::uint32_t skim(double value) {
    const double* from = values;
    std::size_t kept = 0;
    for (std::size_t first = 0; first < size; first += 64) {
      std::uint64_t others = 0;
      for (std::size_t i = 0; i < 64; i += kChunk) fetch_ahead(first + i);
      for (std::size_t i = 0; i < 64 && first + i < padded; i += kLanes) {
        others |= (Batch::load_unaligned(from + first + i) != value).mask() << i;
      }
      if (size - first < 64) others &= (std::uint64_t{1} << (size - first)) - 1;
      for (; others; others &= others - 1)
        value_buffer_[kept++] = from[first + std::countr_zero(others)];
    }
    const auto dropped = static_cast<std::uint32_t>(size - kept);
    values = value_buffer_;
    resize(kept);
    return dropped;
  }

  // Finds the cells, and calls use(i) for the chunk that starts at each i. That runs a chunk
  // behind, so that its table look-ups overlap the arithmetic. Returns whether a point is infinite.
  // `Sure` is the quicker way, for a grid that `is_simple` and points that are known to be finite.
  template <bool Offsets, bool Sure, class Use>
  XSIMD_INLINE bool locate(const Grid& grid, Use use) {
    if (!Sure && grid.by_bits) return locate_by<Offsets, Sure>(Ruler<true>(grid), grid, use);
    return locate_by<Offsets, Sure>(Ruler<false>(grid), grid, use);
  }

  // Whether the points of a chunk share a cell, as in sorted data.
  XSIMD_INLINE bool is_run(std::size_t i) const {
    if (cells[i] != cells[i + kChunk - 1] || cells[i] != cells[i + kChunk / 2]) return false;
    std::int64_t differs = 0;
    for (std::size_t j = 0; j < kChunk; ++j) differs |= cells[i + j] ^ cells[i];
    return differs == 0;
  }

 private:
  XSIMD_INLINE void resize(std::size_t count) {
    size = count;
    padded = parts_of(size, kChunk) * kChunk;
    if (size == padded) return;
    values = pad(values, value_buffer_, std::numeric_limits<double>::quiet_NaN());
    if (weights) weights = pad(weights, weight_buffer_, 0);
  }

  const double* pad(const double* from, double* buffer, double filler) const {
    if (from != buffer) std::memcpy(buffer, from, size * sizeof(double));
    for (std::size_t i = size; i < padded; ++i) buffer[i] = filler;
    return buffer;
  }

  // Asks for a chunk of the input far past the one at i, so that the memory works meanwhile.
  XSIMD_INLINE void fetch_ahead(std::size_t i) const {
    const auto at = static_cast<std::ptrdiff_t>(i) + kFarAhead / 8;
    fetch_chunk(source_.x, at);
    if (source_.x.stride > 8) fetch_chunk(source_.x, at + 4);
    if (weights) fetch_chunk(source_.companion, at);
  }

  static XSIMD_INLINE void fetch_chunk(const Values& column, std::ptrdiff_t at) {
#pragma GCC unroll 4
    for (std::ptrdiff_t j = 0; j < 32; j += 8) prefetch(column.data, (at + j) * column.stride);
  }

  template <bool Offsets, bool Sure, bool ByBits, class Use>
  XSIMD_INLINE bool locate_by(const Ruler<ByBits> ruler, const Grid& grid, Use use) {
    const LineSpan extent = grid.extent;
    const Integers first(grid.first), outside(static_cast<std::int64_t>(grid.plain_cells));
    const double *from = values, *pivots = Sure ? nullptr : grid.pivots;
    Mask infinite(false);
    for (std::size_t at = 0, end = padded; at <= end; at += kChunk) {
      if (at < end) {
        fetch_ahead(at);
#pragma GCC unroll 4
        for (std::size_t j = 0; j < kChunk; j += kLanes) {
          const Batch x = Batch::load_unaligned(from + at + j), near = ruler.clamped(x);
          const Integers number = ruler.number_of(near);
          Integers cell = number - first;
          // On the whole line the two end cells never settle with a sign, so need no offsets.
          Batch offset = near - ruler.edge_of(number);
          if constexpr (!Sure) {
            const Mask leftmost = xsimd::batch_bool_cast<double>(cell == 0);
            offset = x - xsimd::select(leftmost, Batch(extent.start), ruler.edge_of(number));
            cell = choose((x >= extent.start) & (x <= extent.last), cell, outside);
            infinite = infinite | (xsimd::abs(x) == kInfinity);
          }
          cell.store_aligned(cells + at + j);
          if constexpr (Offsets) offset.store_aligned(offsets + at + j);
        }
      }
      if (at == 0) continue;
      if (pivots) cut(at - kChunk, pivots, outside);
      use(at - kChunk);
    }
    return xsimd::any(infinite);
  }

  // From plain cells to their thirds. It leaves no offsets.
  XSIMD_INLINE void cut(std::size_t at, const double* pivots, Integers outside) {
    if (is_run(at)) {
      const Batch pivot(pivots[cells[at]]);
      for (std::size_t j = 0; j < kChunk; j += kLanes) pivot.store_aligned(offsets + at + j);
    } else {
      for (std::size_t j = 0; j < kChunk; ++j) offsets[at + j] = pivots[cells[at + j]];
    }
    for (std::size_t i = at; i < at + kChunk; i += kLanes) {
      const Batch x = Batch::load_unaligned(values + i), pivot = Batch::load_aligned(offsets + i);
      const Integers cell = Integers::load_aligned(cells + i);
      const Integers part = choose(x > pivot, Integers(2), choose(x == pivot, Integers(1), 0));
      (cell + cell + cell + xsimd::select(cell == outside, Integers(0), part))
          .store_aligned(cells + i);
    }
  }

  const Rows source_;
  alignas(64) double value_buffer_[kBlock];
  alignas(64) double weight_buffer_[kBlock];
};

}  // namespace
}  // namespace steinbound::exact
