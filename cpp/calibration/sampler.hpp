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

// The high half of `bits`, as a whole number below `count`.
inline std::size_t below(std::size_t count, std::uint64_t bits) {
  return (bits >> 32) * count >> 32;
}

// Walker's alias method: equally likely columns, each split between two values.
class Sampler {
 public:
  Sampler(std::span<const double> values, std::span<const double> masses) {
    std::vector<double> heights;
    std::vector<std::size_t> low, high;
    for (std::size_t i = 0; i < values.size(); ++i) {
      columns_.push_back({{values[i], values[i]}, 0});
      heights.push_back(masses[i] * static_cast<double>(values.size()));
      (heights[i] < 1 ? low : high).push_back(i);
    }
    while (!low.empty() && !high.empty()) {
      const std::size_t taker = low.back(), giver = high.back();
      low.pop_back();
      columns_[taker].values[1] = values[giver];
      columns_[taker].split = static_cast<std::uint32_t>(heights[taker] * 0x1p32);
      heights[giver] -= 1 - heights[taker];
      if (heights[giver] < 1) {
        high.pop_back();
        low.push_back(giver);
      }
    }
  }

  double operator()(std::uint64_t bits) const {
    const Column& column = columns_[below(columns_.size(), bits)];
    return column.values[static_cast<std::uint32_t>(bits) >= column.split];
  }

 private:
  struct Column {
    double values[2];
    std::uint32_t split;
  };

  std::vector<Column> columns_;
};

}  // namespace steinbound::calibration
