// All that a watch sees of a value: its bin among the stream's first values, and that bin's scores.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace steinbound::watch {

using Count = std::uint64_t;

inline constexpr std::size_t kEdges = 15, kBins = 16;
// Level, spread, high tail and low tail. Test 2s looks for a rise in score s, and 2s + 1 for a
// fall.
inline constexpr std::size_t kScores = 4, kTests = 2 * kScores;
inline constexpr std::int64_t kTopScore = 72;

using Counts = std::array<Count, kBins>;
using Sums = std::array<std::int64_t, kScores>;
// Four sums of 16 bits each. Scores are small whole numbers, so every sum is exact in any order.
using Packed = std::uint64_t;

inline Sums unpacked(Packed sums) {
  Sums each;
  for (std::size_t s = 0; s < kScores; ++s) each[s] = (sums >> 16 * s) & 0xffff;
  return each;
}

// With the sign that makes each test look for a large value.
inline std::int64_t oriented(const Sums& sums, std::size_t test) {
  return test % 2 ? -sums[test / 2] : sums[test / 2];
}

inline Count total_of(const Counts& counts) {
  Count total = 0;
  for (Count count : counts) total += count;
  return total;
}

inline Counts operator-(Counts all, const Counts& part) {
  for (std::size_t bin = 0; bin < kBins; ++bin) all[bin] -= part[bin];
  return all;
}

struct Bins {
  std::array<double, kEdges> edges{};  // a value's bin is the number of edges below it
  Counts head{};                       // of the values that the edges came from
  std::array<Packed, kBins> scores{};

  // Edges at evenly spaced normal scores of `values`. One that fills two places gets its own bin.
  static Bins fitted(std::span<const double> values);
  // Works out `scores` from `head`.
  void score();

  std::size_t bin_of(double x) const {
    std::size_t bin = 0;
    for (std::size_t half = kBins / 2; half > 0; half /= 2)
      bin += half * (x > edges[bin + half - 1]);
    return bin;
  }

  Counts counts_of(std::span<const double> values) const {
    Counts counts{};
    for (double x : values) ++counts[bin_of(x)];
    return counts;
  }

  Sums sums_of(const Counts& counts) const;
};

}  // namespace steinbound::watch
