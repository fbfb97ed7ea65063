// Seeded draws from a discrete law, the same on every platform, which <random>'s are not.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace steinbound::calibration {

// SplitMix64: a counter, scrambled.
class Bits {
 public:
  explicit Bits(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

 private:
  std::uint64_t state_;
};

// `bits` as a fraction of `count`: a whole number in the high half, and the rest in the low half.
inline std::uint64_t scaled(std::uint32_t bits, std::size_t count) {
  return std::uint64_t{bits} * count;
}

// Walker's alias method: equally likely columns, each split between two values.
class Sampler {
 public:
  Sampler(std::span<const double> values, std::span<const double> masses)
      : values_(2 * values.size()), splits_(values.size()) {
    std::vector<double> heights;
    std::vector<std::size_t> low, high;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values_[2 * i] = values_[2 * i + 1] = values[i];
      heights.push_back(masses[i] * static_cast<double>(values.size()));
      (heights[i] < 1 ? low : high).push_back(i);
    }
    while (!low.empty() && !high.empty()) {
      const std::size_t taker = low.back(), giver = high.back();
      low.pop_back();
      values_[2 * taker + 1] = values[giver];
      splits_[taker] = static_cast<std::uint32_t>(heights[taker] * 0x1p32);
      heights[giver] -= 1 - heights[taker];
      if (heights[giver] < 1) {
        high.pop_back();
        low.push_back(giver);
      }
    }
  }

  // With 4,096 columns, 20 of the bits are left to choose a side.
  double operator()(std::uint32_t bits) const {
    const std::uint64_t place = scaled(bits, splits_.size());
    const std::size_t column = place >> 32;
    return values_[2 * column + (static_cast<std::uint32_t>(place) >= splits_[column])];
  }

 private:
  std::vector<double> values_;  // two a column
  std::vector<std::uint32_t> splits_;
};

}  // namespace steinbound::calibration
