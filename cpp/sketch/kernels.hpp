// The arithmetic of a sketch, on a block of values at a time.
#pragma once

#include <cstdint>
#include <span>

#include "simd/dispatch.hpp"

namespace steinbound::sketch {

// Values, and a weight for each or none at all.
struct Block {
  std::span<const double> values, weights;

  Block part(std::size_t first, std::size_t count) const {
    return {values.subspan(first, count),
            weights.empty() ? weights : weights.subspan(first, count)};
  }
};

// What one value adds to its cell. The moment counts floats from the cell's end nearest to 0.
struct Load {
  double mass, moment;
};

struct Located {
  static constexpr std::size_t kSize = 256;
  std::uint64_t keys[kSize];
  std::uint64_t hashes[kSize];
  Load loads[kSize];
};

// The low bits of a float, which say where it lies in its cell. Without them it is the cell's key.
constexpr std::uint64_t offset_mask(unsigned shift) { return (std::uint64_t{1} << shift) - 1; }

// With the sign moved last, the cells in use are mostly one run of integers, and multiplying by the
// golden ratio spreads a run with hardly a collision. The high bits of the result are the best.
constexpr std::uint64_t hash_of(std::uint64_t key, unsigned shift) {
  const std::uint64_t number = key << 1 >> shift | key >> 63;
  return (number ^ number >> 32) * 0x9e3779b97f4a7c15;
}

struct Kernels {
  // The largest weight, or 0 unless all values are finite and all weights finite and positive.
  double (*survey)(const Block& block);
  // For at most Located::kSize values. Each weight is multiplied by `factor`.
  void (*locate)(const Block& block, unsigned shift, double factor, Located& out);

  template <simd::Isa>
  static const Kernels& build();
};

}  // namespace steinbound::sketch
