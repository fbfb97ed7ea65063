#include "calibration/shuffles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/interrupt.hpp"
#include "calibration/sampler.hpp"

namespace steinbound::calibration {
namespace {

// Orders are scanned side by side, each with its two scores in neighbouring lanes.
constexpr std::size_t kOrders = 8;
using Scores = float __attribute__((vector_size(16)));
constexpr std::size_t kVectors = 2 * kOrders / 4;
using ScoreRow = std::array<Scores, kVectors>;

// Scores are rounded to whole multiples of this, so that float adds them exactly in any order.
constexpr double kQuantum = 0x1p-11;
constexpr std::size_t kParts = 32;

float lane_of(const ScoreRow& row, std::size_t lane) { return row[lane / 4][lane % 4]; }

// `sums` holds the sums of the first 0, 1, ..., m scores.
ScoreRow largest_sums(const std::vector<ScoreRow>& sums, std::size_t width) {
  const std::size_t last = sums.size() - 1 - width, stride = std::max<std::size_t>(width / 4, 1);
  ScoreRow high{}, low{};
  for (std::size_t next = 0; next < last + stride; next += stride) {
    const std::size_t i = std::min(next, last);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Scores sum = sums[i + width][v] - sums[i][v];
      high[v] = high[v] > sum ? high[v] : sum;
      low[v] = low[v] < sum ? low[v] : sum;
    }
  }
  for (std::size_t v = 0; v < kVectors; ++v) high[v] = high[v] > -low[v] ? high[v] : -low[v];
  return high;
}

void scan(const std::vector<ScoreRow>& sums, std::span<Extremes> results) {
  const std::size_t size = sums.size() - 1;
  const auto m = static_cast<double>(size);
  std::ranges::fill(results, Extremes{-INFINITY, -INFINITY, 0});
  for (std::size_t width = 2; 2 * width <= size; width += width % 3 ? width / 2 : width / 3) {
    const auto w = static_cast<double>(width);
    const double unit = kQuantum / std::sqrt(w * (m - w) / (m - 1));
    const double allowance = std::sqrt(2 * std::log(m / w));
    const ScoreRow largest = largest_sums(sums, width);
    for (std::size_t lane = 0; Extremes& result : results) {
      result.level = std::max(result.level, unit * lane_of(largest, lane++) - allowance);
      result.spread = std::max(result.spread, unit * lane_of(largest, lane++) - allowance);
    }
  }
  for (std::size_t lane = 0; Extremes& result : results) {
    double squares = 1;
    for (std::size_t part = 0; part < kParts; ++part) {
      const double sum = lane_of(sums[(part + 1) * size / kParts], lane) -
                         lane_of(sums[part * size / kParts], lane);
      squares += sum * sum;
    }
    result.evenness = -std::log(squares);
    lane += 2;
  }
}

}  // namespace

void shuffle_scores(std::span<const double> level, std::span<const double> spread,
                    std::uint64_t seed, std::span<Extremes> results) {
  const std::size_t size = level.size();
  const auto rounded = [](double score) { return static_cast<float>(std::rint(score / kQuantum)); };
  std::vector<std::array<std::array<float, 2>, kOrders>> rows(size);
  for (std::size_t i = 0; i < size; ++i) rows[i].fill({rounded(level[i]), rounded(spread[i])});
  std::vector<ScoreRow> sums(size + 1, ScoreRow{});
  Bits bits(seed);
  for (std::size_t first = 0; first < results.size(); first += kOrders) {
    check_interrupt();
    for (std::size_t i = size - 1; i > 0; --i) {  // Fisher and Yates
      for (std::size_t order = 0; order < kOrders; order += 2) {
        const std::uint64_t two = bits.next();
        const std::size_t one = scaled(static_cast<std::uint32_t>(two), i + 1) >> 32;
        const std::size_t other = scaled(static_cast<std::uint32_t>(two >> 32), i + 1) >> 32;
        if (first + order > 0) std::swap(rows[i][order], rows[one][order]);
        std::swap(rows[i][order + 1], rows[other][order + 1]);
      }
    }
    for (std::size_t i = 0; i < size; ++i) {
      const auto row = __builtin_bit_cast(ScoreRow, rows[i]);
      for (std::size_t v = 0; v < kVectors; ++v) sums[i + 1][v] = sums[i][v] + row[v];
    }
    scan(sums, results.subspan(first, std::min(kOrders, results.size() - first)));
  }
}

}  // namespace steinbound::calibration
