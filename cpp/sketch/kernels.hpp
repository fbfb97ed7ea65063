// The arithmetic of a sketch, on a block of values at a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "base/rows.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::sketch {

inline constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;

// What one value adds to its cell. The moment counts floats from the cell's end nearest to 0.
struct Load {
  double mass, moment;

  Load operator+(Load other) const { return {mass + other.mass, moment + other.moment}; }
  void add(Load other) { *this = *this + other; }
};

struct Located {
  static constexpr std::size_t kSize = 256;
  alignas(64) std::uint64_t keys[kSize];
  std::uint64_t slots[kSize];
  Load loads[kSize];

  // In sorted or constant data each addition would wait for the last to pass through memory. So if
  // the first `size` have one slot, this gives their sum.
  std::optional<Load> run(std::size_t size) const {
    if (size == 0 || slots[0] != slots[size - 1] || !std::equal(slots + 1, slots + size, slots)) {
      return std::nullopt;
    }
    Load total{0, 0};
    for (std::size_t i = 0; i < size; ++i) total.add(loads[i]);
    return total;
  }
};

// The sum turns -0 into 0.
constexpr std::uint64_t bits_of(double x) { return std::bit_cast<std::uint64_t>(x + 0.0); }

// Rises with the float, although the bits of a negative one fall.
constexpr std::uint64_t rank_of(std::uint64_t bits) {
  return bits ^ ((0 - (bits >> 63)) | std::uint64_t{1} << 63);
}

// Every bit of the result depends on every bit of the key.
constexpr std::uint64_t scrambled(std::uint64_t key) {
  key = (key ^ key >> 32) * kGolden;
  return (key ^ key >> 32) * kGolden;
}

// The low bits of a float, which say where it lies in its cell. Without them it is the cell's key.
constexpr std::uint64_t offset_mask(unsigned shift) { return (std::uint64_t{1} << shift) - 1; }

// The number of a float's cell, counted outward from 0.
constexpr std::uint64_t magnitude_of(std::uint64_t bits, unsigned shift) {
  return bits << 1 >> (shift + 1);
}

// A run of magnitudes. Its places are the positive cells, the negative ones, and one for the rest.
struct Window {
  unsigned shift;
  std::uint64_t first, size;
  std::uint64_t finite;  // how many of the magnitudes are; the others count as outside

  // Where a count starts in a packed sum. Below it is room for as many offsets as it can count.
  constexpr unsigned count_bit() const { return (64 + shift) / 2; }
  constexpr std::uint64_t outside() const { return 2 * size; }
  constexpr std::uint64_t place_of(std::uint64_t bits) const {
    const std::uint64_t number = magnitude_of(bits, shift) - first;
    return number < finite ? number + (size & (0 - (bits >> 63))) : outside();
  }
  constexpr std::uint64_t key_of(std::uint64_t place) const {
    return place < size ? (first + place) << shift : (first + place - size) << shift | 1ull << 63;
  }
};

// Where in a table of up to 2^16 slots to look for a cell first. With the sign moved last, the
// cells in use are mostly one run of integers. Their remainders by 2^16 - 1 then never collide, and
// keep neighbours together in the cache. Exact values are mixed instead. Whole ones are mixed as
// integers, since neighbouring multiples of the golden ratio never collide either.
constexpr std::uint64_t home_of(std::uint64_t key, unsigned shift) {
  if (shift == 0) {
    const double rounded = std::bit_cast<double>(key) + 0x1.8p52;
    const bool is_whole = std::bit_cast<std::uint64_t>(rounded - 0x1.8p52) == key;
    return (is_whole ? std::bit_cast<std::uint64_t>(rounded) : key ^ key >> 32) * kGolden >> 48;
  }
  std::uint64_t sum = key << 1 >> shift | key >> 63;
  sum = (sum >> 32) + (sum & 0xffffffff);
  for (int fold = 0; fold < 3; ++fold) sum = (sum >> 16) + (sum & 0xffff);
  return sum;
}

struct SketchKernels {
  // The largest weight, or 0 unless all values are finite and all weights finite and positive.
  double (*survey)(const Block& block);
  // Here and below each weight is multiplied by `factor`.
  double (*total)(std::span<const double> weights, double factor);
  // Copies the rows whose value is not `value`. Gives their number, and the mass of the others.
  std::pair<std::size_t, double> (*skim)(const Block& block, double value, double factor,
                                         BlockBuffer<Located::kSize>& rest);
  // These two take at most Located::kSize values. The second gives places for slots, and no keys.
  void (*locate)(const Block& block, unsigned shift, double factor, Located& out);
  void (*frame)(const Block& block, Window window, double factor, Located& out);
  // As `frame` for values without weights, giving packed sums for keys, and no loads.
  void (*pack)(const Block& block, Window window, Located& out);

  template <simd::Isa>
  static const SketchKernels& build();
};

}  // namespace steinbound::sketch
