#include "families/sums.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "base/prefetch.hpp"
#include "base/sum.hpp"

namespace steinbound::families {
namespace {

constexpr std::size_t kBlock = 512, kRun = 64;
constexpr std::size_t kWorthAThread = 1 << 16, kWorkAPart = 1 << 22;

// A sum that keeps what is rounded away, and may become infinite.
struct Total : Sum<> {
  double value() const { return std::isfinite(high) ? Sum::value() : high; }
};

// Calls add(values, weights, pairs) on each block, and totals the pairs over blocks and threads.
// Plain sums run over `stretch` values at most, so rounding does not grow with the sample.
// A thread takes `longest` at a time.
template <class Pair, class Add>
std::vector<Pair> total_pairs(const Rows& sample, std::size_t count, std::size_t stretch,
                              std::size_t longest, std::size_t parts, const Add& add) {
  const auto add_rows = [&](const Rows& rows, std::vector<Pair>& pairs) {
    for_each_block<kBlock>(rows, [&](std::size_t first, const Block& block) {
      check_interrupt_at(first + kBlock - 1);
      add(block.x, block.companion, pairs.data());
    });
  };
  std::vector<Pair> all(count);
  if (sample.size() <= stretch) return add_rows(sample, all), all;
  // Only the calling thread sees an interrupt, and it then waits for the others' parts.
  const std::size_t length = std::min(parts_of(sample.size(), parts), std::max(longest, stretch));
  std::vector<std::vector<std::array<Total, 2>>> totals(parts,
                                                        std::vector<std::array<Total, 2>>(count));
  for_each_part(sample, parts * length, 1, [&](std::size_t, const Rows& round) {
    for_each_part(round, length, parts, [&](std::size_t part, const Rows& rows) {
      std::vector<Pair> pairs(count);
      for_each_part(rows, stretch, 1, [&](std::size_t, const Rows& some) {
        add_rows(some, pairs);
        for (std::size_t i = 0; i < count; ++i) {
          const auto [one, other] = std::exchange(pairs[i], {});
          totals[part][i][0].add(one);
          totals[part][i][1].add(other);
        }
      });
    });
  });
  for (std::size_t i = 0; i < count; ++i) {
    auto& [one, other] = all[i];
    for (const auto& total : totals) one += total[i][0].value(), other += total[i][1].value();
  }
  return all;
}

// Counts the knots at or below a value. A table of slots leaves a few knots to bisect.
class KnotIndex {
 public:
  KnotIndex(std::span<const double> knots, std::size_t values)
      : knots_(knots.begin(), knots.end()) {
    const std::size_t count =
        std::clamp<std::size_t>(values / 8, 1, std::min<std::size_t>(8 * knots.size(), 1 << 22));
    const std::size_t size = knots.size();
    slots_ = {knots[size / 2], (knots[3 * size / 4] - knots[size / 4]) / 2, count - 1.0};
    if (!std::isnormal(slots_.spread)) slots_.spread = 1;
    std::vector<std::int32_t> homes(knots.size());
    locate_(knots, slots_, homes.data());
    firsts_.resize(count + 1);
    std::int32_t most = 0;
    for (std::int32_t home : homes) most = std::max(most, ++firsts_[home + 1]);
    for (std::size_t slot = 0; slot < count; ++slot) firsts_[slot + 1] += firsts_[slot];
    reach_ = static_cast<std::int32_t>(std::bit_floor(static_cast<std::uint32_t>(most)));
    // Nothing is at or above NaN, so a search may run past the end.
    knots_.resize(knots.size() + 2 * reach_, std::numeric_limits<double>::quiet_NaN());
  }

  // A step is taken for all values before the next, so that none waits for another.
  void count(std::span<const double> values, std::int32_t* counts) const {
    locate_(values, slots_, counts);
    for (std::size_t i = 0; i < values.size(); ++i) counts[i] = firsts_[counts[i]];
    for (std::int32_t step = reach_; step > 0; step /= 2) {
      const double* const ahead = knots_.data() + step - 1;
      for (std::size_t i = 0; i < values.size(); ++i) {
        counts[i] += step & -std::int32_t{values[i] >= ahead[counts[i]]};
      }
    }
  }

 private:
  decltype(FamilyKernels::locate) locate_ = simd::kernels<FamilyKernels>().locate;
  std::vector<double> knots_;
  Slots slots_;
  std::vector<std::int32_t> firsts_;  // the number of knots in earlier slots
  std::int32_t reach_;
};

}  // namespace

std::vector<Bin> fill_bins(const Rows& sample, std::span<const double> knots, std::size_t centre,
                           double factor, std::size_t workers) {
  const KnotIndex index(knots, sample.size());
  std::vector<double> anchors(knots.begin(), knots.end());
  anchors.insert(anchors.begin() + centre, knots[centre]);
  const auto add = [&](std::span<const double> values, std::span<const double> weights, Bin* bins) {
    std::int32_t counts[kBlock];
    index.count(values, counts);
    const auto with = [&](Bin bin, std::size_t i) {
      const double weight = weights.empty() ? factor : weights[i] * factor;
      return Bin{bin.mass + weight, bin.moment + weight * (values[i] - anchors[counts[i]])};
    };
    for (std::size_t i = 0; i < values.size();) {
      const std::size_t stop = std::min(i + kRun, values.size());
      for (std::size_t line = i; line < stop; line += 8) prefetch(&values[line], kFarAhead);
      // In sorted data each addition would wait for the last to pass through memory.
      if (counts[i] == counts[stop - 1] && std::equal(counts + i + 1, counts + stop, counts + i)) {
        Bin run = bins[counts[i]];
        for (; i < stop; ++i) run = with(run, i);
        bins[counts[stop - 1]] = run;
      }
      for (; i < stop; ++i) bins[counts[i]] = with(bins[counts[i]], i);
    }
  };
  const std::size_t parts = std::min(1 + sample.size() / kWorthAThread, workers);
  return total_pairs<Bin>(sample, anchors.size(), kBlock + 64 * anchors.size(), kWorkAPart, parts,
                          add);
}

std::vector<Wave> sum_waves(const Rows& sample, std::span<const double> frequencies, double origin,
                            std::size_t workers) {
  const auto wave = simd::kernels<FamilyKernels>().wave;
  const auto add = [&](std::span<const double> values, std::span<const double> weights, Wave* out) {
    for (double frequency : frequencies) *out++ = wave(values, weights, origin, frequency);
  };
  const std::size_t work = sample.size() * frequencies.size();
  std::vector<Wave> waves =
      total_pairs<Wave>(sample, frequencies.size(), kBlock, kWorkAPart / frequencies.size(),
                        std::min(1 + work / kWorthAThread, workers), add);
  for (std::size_t j = 0; j < waves.size(); ++j) {
    // Turn by ω x origin, and then by what that product rounded away.
    const double angle = frequencies[j] * origin;
    for (double turn : {angle, std::fma(frequencies[j], origin, -angle)}) {
      const auto [cos, sin] = waves[j];
      waves[j] = {cos * std::cos(turn) - sin * std::sin(turn),
                  sin * std::cos(turn) + cos * std::sin(turn)};
    }
  }
  return waves;
}

}  // namespace steinbound::families
