#include "sketch/draft.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/prefetch.hpp"

namespace steinbound::sketch {
namespace {

// In values for each cell of the capacity.
constexpr std::uint64_t kShortestTerm = 32, kLongestTerm = 256;
constexpr Load kBarred{INFINITY, 0};

}  // namespace

void Draft::add(const Block& block, double largest_weight) {
  const std::uint64_t count = sketch_.count(), cells = sketch_.capacity();
  // Exact values are no run.
  const bool is_due = count >= next_review_ && sketch_.shift() > 0;
  // A weight this large changes the unit of mass.
  const bool rescales = largest_weight * sketch_.factor() >= 0x1p64;
  if (is_due || rescales || missed_ > cells / 8 + tried_ / 4) close_window();
  sketch_.admit(block, largest_weight);
  if (is_due) {
    next_review_ = count + std::clamp(3 * count, kShortestTerm * cells, kLongestTerm * cells);
    open_window(block.x);
  }
  is_open_ ? add_through_window(block) : sketch_.place(block);
}

Sketch& Draft::finish() {
  close_window();
  return sketch_;
}

void Draft::open_window(std::span<const double> values) {
  constexpr std::size_t kDraws = 256;
  std::uint64_t numbers[kDraws];
  for (std::size_t i = 0; i < kDraws; ++i) {
    numbers[i] = magnitude_of(bits_of(values[i * values.size() / kDraws]), sketch_.shift());
  }
  // A cell counts once, so that a heavy value does not draw the window away from the rest.
  std::ranges::sort(numbers);
  const std::size_t count = std::unique(numbers, numbers + kDraws) - numbers;
  const std::uint64_t size = std::bit_floor(sketch_.capacity());
  const std::uint64_t low = numbers[count / 16], high = numbers[count - 1 - count / 16];
  const std::uint64_t middle = high - low < size ? (low + high) / 2 : numbers[count / 2];
  window_ = {sketch_.shift(), middle - std::min(middle, size / 2), size};
  loads_.resize(window_.outside() + 1);
  loads_[window_.outside()] = kBarred;
  for (const std::uint64_t key : sketch_.crowded_keys()) loads_[window_.place_of(key)] = kBarred;
  is_open_ = true;
}

void Draft::close_window() {
  tried_ = missed_ = 0;
  if (!std::exchange(is_open_, false)) return;
  // A load that has underflowed to nothing is dropped. The rest are gathered without a branch.
  std::vector<std::uint32_t> filled(loads_.size());
  std::size_t count = 0;
  for (std::uint32_t place = 0; place < loads_.size(); ++place) {
    filled[count] = place;
    count += loads_[place].mass > 0;
  }
  // Coarsening first is quicker than doing so when the sketch is full.
  if (count > sketch_.capacity() + 1) sketch_.anticipate(window_.shift + 1, [](Census&) {});
  for (const std::uint32_t place : std::span(filled).first(count)) {
    const Load load = std::exchange(loads_[place], {});
    if (load.mass < INFINITY) sketch_.place(window_.key_of(place), load);
  }
}

void Draft::add_through_window(const Block& block) {
  const auto frame = simd::kernels<SketchKernels>().frame;
  const double crowded = sketch_.crowded_mass();
  Load* const loads = loads_.data();
  Located located;
  BlockBuffer<Located::kSize> rest, barred;
  tried_ += block.size();
  for (std::size_t done = 0; done < block.size(); done += Located::kSize) {
    const Block part =
        sketch_.skim(block.slice(done, std::min(Located::kSize, block.size() - done)), rest);
    const double* const weights = part.companion.empty() ? part.x.data() : part.companion.data();
    frame(part, window_, sketch_.factor(), located);
    const std::optional<Load> run = located.run(part.size());
    if (run && loads[located.slots[0]].mass + run->mass <= crowded) {
      loads[located.slots[0]].add(*run);
      continue;
    }
    std::uint64_t* const misses = located.keys;
    std::size_t missed = 0, i = 0;
    const auto add = [&](std::size_t at) {
      Load sum = loads[located.slots[at]];
      sum.add(located.loads[at]);
      if (sum.mass <= crowded) [[likely]] {
        loads[located.slots[at]] = sum;
      } else {
        misses[missed++] = at;
      }
    };
    for (; i + 8 <= part.size(); i += 8) {
      prefetch(&part.x[i], kFarAhead);
      prefetch(weights + i, kFarAhead);
#pragma GCC unroll 8
      for (std::size_t step = 0; step < 8; ++step) add(i + step);
    }
    for (; i < part.size(); ++i) add(i);
    // A cell that has become crowded is barred, so that the sketch sees its values from now on.
    for (i = 0; i < missed; ++i) {
      const std::uint64_t place = located.slots[misses[i]];
      const Load load = std::exchange(loads[place], kBarred);
      if (load.mass > 0 && load.mass < INFINITY) sketch_.place(window_.key_of(place), load);
      barred.x[i] = part.x[misses[i]];
      barred.companion[i] = weights[misses[i]];
    }
    if (missed == 0) continue;
    sketch_.place({{barred.x, missed}, {barred.companion, part.companion.empty() ? 0 : missed}});
    missed_ += missed;
  }
}

}  // namespace steinbound::sketch
