#include "sketch/draft.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/prefetch.hpp"

namespace steinbound::sketch {
namespace {

// In values for each cell of the capacity.
constexpr std::uint64_t kShortestTerm = 32, kLongestTerm = 256;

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
    open_window(block);
  }
  if (!is_open_ || has_weights_ == block.companion.empty()) return pass_on(block);
  has_weights_ ? add_through(weighted_, block) : add_through(packed_, block);
}

void Draft::pass_on(const Block& block) {
  if (simd::kernels<SketchKernels>().survey({block.x, {}}) == 0) throw Refusal();
  sketch_.place(block);
}

Sketch& Draft::finish() {
  close_window();
  next_review_ = 0;
  return sketch_;
}

void Draft::open_window(const Block& block) {
  constexpr std::size_t kDraws = 256;
  std::uint64_t numbers[kDraws];
  for (std::size_t i = 0; i < kDraws; ++i) {
    numbers[i] = magnitude_of(bits_of(block.x[i * block.size() / kDraws]), sketch_.shift());
  }
  // A cell counts once, so that a heavy value does not draw the window away from the rest.
  std::ranges::sort(numbers);
  const std::size_t count = std::unique(numbers, numbers + kDraws) - numbers;
  const std::uint64_t size = std::bit_floor(sketch_.capacity());
  const std::uint64_t low = numbers[count / 16], high = numbers[count - 1 - count / 16];
  const std::uint64_t middle = high - low < size ? (low + high) / 2 : numbers[count / 2];
  const std::uint64_t end = magnitude_of(bits_of(INFINITY), sketch_.shift());
  const std::uint64_t first = std::min(middle - std::min(middle, size / 2), end);
  window_ = {sketch_.shift(), first, size, std::min(size, end - first)};
  const auto lay = [&](auto& sums) {
    sums.places.resize(window_.outside() + 1);
    sums.places[window_.outside()] = sums.kBarred;
    for (const auto& [key, load] : sketch_.used()) {
      if (load.mass > sketch_.crowded_mass()) sums.places[window_.place_of(key)] = sums.kBarred;
    }
  };
  has_weights_ = !block.companion.empty();
  has_weights_ ? lay(weighted_) : lay(packed_);
  is_open_ = true;
}

void Draft::close_window() {
  tried_ = missed_ = 0;
  if (std::exchange(is_open_, false)) has_weights_ ? empty(weighted_) : empty(packed_);
}

template <class Sums>
void Draft::empty(Sums& sums) {
  const auto places = std::span(sums.places).first(window_.outside());
  const Window window = window_;
  const double factor = sketch_.factor();
  // Coarsening first is quicker than doing so when the sketch is full.
  std::size_t cells = 0;
  for (const auto& sum : places) cells += Sums::is_filled(sum);
  if (sketch_.shift() == window.shift) {
    for (const auto& cell : sketch_.used()) cells += window.place_of(cell.key) == window.outside();
    if (cells > sketch_.capacity()) sketch_.coarsen(window.shift + 1);
  }
  for (std::size_t first = 0; first < places.size(); first += Located::kSize) {
    // Gathered without a branch.
    std::size_t filled[Located::kSize], count = 0, kept = 0;
    for (std::size_t place = first; place < first + Located::kSize; ++place) {
      filled[count] = place;
      count += Sums::is_filled(places[place]);
    }
    Sketch::Bucket gathered[Located::kSize];
    for (const std::size_t place : std::span(filled, count)) {
      const auto sum = std::exchange(places[place], {});
      gathered[kept] = {window.key_of(place), Sums::load(sum, window, factor)};
      kept += !Sums::is_barred(sum);
    }
    sketch_.place(std::span(gathered, kept));
  }
}

template <class Sums>
void Draft::add_through(Sums& sums, const Block& block) {
  const double factor = sketch_.factor();
  const auto most = Sums::most(sketch_.crowded_mass(), window_, factor);
  auto* const places = sums.places.data();
  Located located;
  BlockBuffer<Located::kSize> rest, barred;
  tried_ += block.size();
  for (std::size_t done = 0; done < block.size(); done += Located::kSize) {
    const Block part =
        sketch_.skim(block.slice(done, std::min(Located::kSize, block.size() - done)), rest);
    const double* const weights = has_weights_ ? part.companion.data() : part.x.data();
    const auto* const terms = Sums::terms(part, window_, factor, located);
    if constexpr (std::is_same_v<Sums, WeightedSums>) {
      const std::optional<Load> run = located.run(part.size());
      if (run && Sums::fits(places[located.slots[0]] + *run, most)) {
        places[located.slots[0]].add(*run);
        continue;
      }
    }
    std::size_t missed = 0, i = 0;
    const auto add = [&](std::size_t at) {
      const std::uint64_t place = located.slots[at];
      if (const auto sum = places[place] + terms[at]; Sums::fits(sum, most)) [[likely]] {
        places[place] = sum;
        return;
      }
      if (!Sums::is_barred(places[place])) spill(sums, place, terms[at]);
      barred.x[missed] = part.x[at];
      barred.companion[missed++] = weights[at];
    };
    for (; i + 8 <= part.size(); i += 8) {
      prefetch(&part.x[i], kFarAhead);
      if constexpr (std::is_same_v<Sums, WeightedSums>) prefetch(weights + i, kFarAhead);
#pragma GCC unroll 8
      for (std::size_t step = 0; step < 8; ++step) add(i + step);
    }
    for (; i < part.size(); ++i) add(i);
    if (missed == 0) continue;
    pass_on({{barred.x, missed}, {barred.companion, has_weights_ ? missed : 0}});
    missed_ += missed;
  }
}

// A cell that has become crowded is barred, so that the sketch sees its values from now on.
template <class Sums>
[[gnu::noinline]] void Draft::spill(Sums& sums, std::uint64_t place, auto term) {
  const auto sum = std::exchange(sums.places[place], {});
  const Sketch::Bucket cell{window_.key_of(place), Sums::load(sum, window_, sketch_.factor())};
  if (Sums::is_filled(sum)) sketch_.place({&cell, 1});
  const double coming = Sums::load(term, window_, sketch_.factor()).mass;
  if (sketch_.mass_at(cell.key) + coming > sketch_.crowded_mass())
    sums.places[place] = Sums::kBarred;
}

}  // namespace steinbound::sketch
