// The arithmetic of a sketch, on a block of values at a time.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "base/rows.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::sketch {

// What one value adds to its cell. The moment counts floats from the cell's end nearest to 0.
struct Load {
  double mass, moment;

  void add(Load other) { *this = {mass + other.mass, moment + other.moment}; }
};

struct Located {
  static constexpr std::size_t kSize = 256;
  std::uint64_t keys[kSize];
  std::uint64_t slots[kSize];
  Load loads[kSize];
};

// The sum turns -0 into 0.
constexpr std::uint64_t bits_of(double x) { return std::bit_cast<std::uint64_t>(x + 0.0); }

// The low bits of a float, which say where it lies in its cell. Without them it is the cell's key.
constexpr std::uint64_t offset_mask(unsigned shift) { return (std::uint64_t{1} << shift) - 1; }

// The number of a float's cell, counted outward from 0.
constexpr std::uint64_t magnitude_of(std::uint64_t bits, unsigned shift) {
  return bits << 1 >> (shift + 1);
}

// A run of magnitudes. Its places are the positive cells, the negative ones, and one for the rest.
// Each holds a tally: a count in its high bits, and below that the exact sum of as many offsets.
struct Window {
  static constexpr std::uint64_t kSize = 1 << 15, kOutside = 2 * kSize;
  unsigned shift;
  std::uint64_t first;

  constexpr unsigned count_bits() const { return (64 - shift) / 2; }
  constexpr unsigned sum_bits() const { return 64 - count_bits(); }
};

struct Framed {
  static constexpr std::size_t kSize = 256;
  std::uint64_t places[kSize];
  std::uint64_t tallies[kSize];
};

// Where in a table of 2^16 slots to look for a cell first. With the sign moved last, the cells in
// use are mostly one run of integers. Their remainders by 2^16 - 1 then never collide, and keep
// neighbours together in the cache. Exact values form no run, and whole numbers would collide with
// their opposites, so those are mixed instead.
constexpr std::uint64_t home_of(std::uint64_t key, unsigned shift) {
  if (shift == 0) return (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> 48;
  std::uint64_t sum = key << 1 >> shift | key >> 63;
  sum = (sum >> 32) + (sum & 0xffffffff);
  for (int fold = 0; fold < 3; ++fold) sum = (sum >> 16) + (sum & 0xffff);
  return sum;
}

struct Kernels {
  // The largest weight, or 0 unless all values are finite and all weights finite and positive.
  double (*survey)(const Block& block);
  // For at most Located::kSize values. Each weight is multiplied by `factor`.
  void (*locate)(const Block& block, unsigned shift, double factor, Located& out);
  // For at most Framed::kSize values. Says whether any is outside the window.
  bool (*frame)(std::span<const double> values, Window window, Framed& out);

  template <simd::Isa>
  static const Kernels& build();
};

}  // namespace steinbound::sketch
