// A block of points, and the cell of each. Include only from *.simd.cpp files.
#pragma once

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

// All ones in the lanes whose top bit is set. Where an instruction set lacks an operation, as here,
// the compiler's stand-in is several times as fast as xsimd's, so some work on `data`.
XSIMD_INLINE Integers negatives(Integers bits) { return bits.data >> 63; }

XSIMD_INLINE Integers magnitude(Integers x) { return x.data < 0 ? -x.data : x.data; }

// For sizes below 2^51.
XSIMD_INLINE Batch floor_of(Batch x) {
  if constexpr (kLanes > 2) return xsimd::floor(x);
  const Batch nearest = (x + 0x1.8p52) - 0x1.8p52;
  return nearest - xsimd::select(nearest > x, Batch(1.0), Batch(0.0));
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

  XSIMD_INLINE Integers number_of(Batch x) const {
    // NaN becomes the lowest value, which xsimd::max does not promise.
    x = xsimd::min(Batch(x.data > lowest_.data ? x.data : lowest_.data), highest_);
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
    const Batch away = floor_of(steps) - (centre_ - 0.5);
    return shifted(bits_of(xsimd::abs(away) + base_) - bits_of(base_)) ^ negatives(bits_of(away));
  }

  XSIMD_INLINE Batch edge_of(Integers number) const {
    const Integers size = magnitude(number) << shift_;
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

// For each byte, the places of its set bits and their number.
constexpr struct SetBits {
  std::uint16_t places[256][8] = {};
  std::uint8_t count[256] = {};

  constexpr SetBits() {
    for (std::size_t byte = 0; byte < 256; ++byte) {
      for (std::uint16_t bit = 0; bit < 8; ++bit) {
        if (byte >> bit & 1) places[byte][count[byte]++] = bit;
      }
    }
  }
} kSetBits;

// Some points of a block. Listing them takes no branch, which would often be mispredicted.
class Picks {
 public:
  // Picks among the eight points from `first` on. pick(i) gives the Mask of the vector at i.
  template <class Pick>
  XSIMD_INLINE void mark(std::size_t first, Pick pick) {
    std::uint64_t lanes = 0;
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 8; j += kLanes) lanes |= pick(first + j).mask() << j;
    masks_[first / 8] = static_cast<std::uint8_t>(lanes);
  }

  XSIMD_INLINE std::span<const std::uint16_t> listed(std::size_t marked) {
    using Places [[gnu::vector_size(16)]] = std::uint16_t;
    std::size_t found = 0;
    Places first{}, places;
#pragma GCC unroll 4
    for (const std::uint8_t mask : std::span(masks_, marked / 8)) {
      std::memcpy(&places, kSetBits.places[mask], sizeof places);
      places += first;
      std::memcpy(list_ + found, &places, sizeof places);
      found += kSetBits.count[mask];
      first += 8;
    }
    return {list_, found};
  }

 private:
  std::uint8_t masks_[kBlock / 8];
  std::uint16_t list_[kBlock + 8];
};

// A short block is padded to whole chunks with NaN, of weight 0.
class PlacedPoints {
 public:
  const double* values;
  const double* weights;
  std::size_t size, padded;
  alignas(64) std::int64_t cells[kBlock];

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
    Picks others;
    for (std::size_t at = 0, end = padded; at < end; at += kChunk) {
      fetch_ahead(at);
      for (std::size_t j = 0; j < kChunk; j += 8) {
        others.mark(at + j,
                    [=](std::size_t i) { return Batch::load_unaligned(from + i) != value; });
      }
    }
    std::size_t kept = 0;
    for (const std::size_t i : others.listed(padded)) value_buffer_[kept++] = from[i];
    kept -= padded - size;
    const auto dropped = static_cast<std::uint32_t>(size - kept);
    values = value_buffer_;
    resize(kept);
    return dropped;
  }

  // Finds the cells, and calls use(i, ruler) for the chunk that starts at each i. That runs a chunk
  // behind, so that its table look-ups overlap the arithmetic. Returns whether a point is infinite.
  // `Sure` is the quicker way, for a grid that `is_simple` and points that are known to be finite.
  template <bool Sure, class Use>
  XSIMD_INLINE bool locate(const Grid& grid, Use use) {
    if (!Sure && grid.by_bits) return locate_by<Sure>(Ruler<true>(grid), grid, use);
    return locate_by<Sure>(Ruler<false>(grid), grid, use);
  }

  // A table's entries for the cells of the vector at i.
  XSIMD_INLINE Batch looked_up(const double* table, std::size_t i) const {
    decltype(Batch::data) entries{};
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) entries[lane] = table[cells[i + lane]];
    return entries;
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

  template <bool Sure, bool ByBits, class Use>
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
          const Batch x = Batch::load_unaligned(from + at + j);
          Integers cell = ruler.number_of(x) - first;
          if constexpr (!Sure) {
            cell = choose((x >= extent.start) & (x <= extent.last), cell, outside);
            infinite = infinite | (xsimd::abs(x) == kInfinity);
          }
          cell.store_aligned(cells + at + j);
        }
      }
      if (at == 0) continue;
      if (pivots) cut(at - kChunk, pivots, outside);
      use(at - kChunk, ruler);
    }
    return xsimd::any(infinite);
  }

  // From plain cells to their thirds.
  XSIMD_INLINE void cut(std::size_t at, const double* pivots, Integers outside) {
    const bool run = is_run(at);
    for (std::size_t i = at; i < at + kChunk; i += kLanes) {
      const Batch x = Batch::load_unaligned(values + i);
      const Batch pivot = run ? Batch(pivots[cells[i]]) : looked_up(pivots, i);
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
