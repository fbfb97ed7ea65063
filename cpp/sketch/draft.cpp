#include "sketch/draft.hpp"

#include <algorithm>
#include <utility>

#include "base/prefetch.hpp"

namespace steinbound::sketch {
namespace {

constexpr std::uint64_t kShortestTerm = 1 << 18, kLongestTerm = 1 << 23;

}  // namespace

void Draft::add(const Block& block, double largest_weight) {
  const bool is_due = sketch_.count() >= next_review_;
  if (is_due || missed_ > kShortestTerm / 64 + tried_ / 2) {
    close_window();
  }
  if (is_due) {
    next_review_ = sketch_.count() + std::clamp(3 * sketch_.count(), kShortestTerm, kLongestTerm);
    // Exact values are no run.
    if (block.companion.empty() && sketch_.shift() > 0) open_window(block.x);
  }
  sketch_.admit(block, largest_weight);
  if (is_open_ && block.companion.empty()) {
    add_through_window(block.x);
  } else {
    sketch_.place(block);
  }
}

Sketch& Draft::finish() {
  close_window();
  return sketch_;
}

void Draft::open_window(std::span<const double> values) {
  constexpr std::size_t kProbes = 64;
  std::uint64_t numbers[kProbes];
  for (std::size_t i = 0; i < kProbes; ++i) {
    const double x = values[i * values.size() / kProbes];
    numbers[i] = magnitude_of(bits_of(x), sketch_.shift());
  }
  std::ranges::sort(numbers);
  const std::uint64_t low = numbers[kProbes / 16], high = numbers[kProbes - 1 - kProbes / 16];
  const std::uint64_t middle = high - low < Window::kSize ? (low + high) / 2 : numbers[kProbes / 2];
  window_ = {sketch_.shift(), middle - std::min(middle, Window::kSize / 2)};
  tallies_.resize(Window::kOutside + 1);
  is_open_ = true;
}

void Draft::close_window() {
  tried_ = missed_ = 0;
  if (!std::exchange(is_open_, false)) return;
  for (std::uint64_t place = 0; place < Window::kOutside; ++place) {
    if (tallies_[place]) spill(place, 0);
  }
}

// Moves a tally to the sketch. `carried` is 1 if its count has just overflowed.
void Draft::spill(std::uint64_t place, std::uint64_t carried) {
  const std::uint64_t tally = std::exchange(tallies_[place], 0);
  const auto count =
      static_cast<double>(tally >> window_.sum_bits() | carried << window_.count_bits());
  const auto offsets = static_cast<double>(tally & offset_mask(window_.sum_bits()));
  const std::uint64_t sign = place / Window::kSize, number = window_.first + place % Window::kSize;
  sketch_.place(sign << 63 | number << window_.shift,
                {count * sketch_.factor(), offsets * sketch_.factor()});
}

void Draft::add_through_window(std::span<const double> values) {
  const auto frame = simd::kernels<Kernels>().frame;
  std::uint64_t* const tallies = tallies_.data();
  Framed framed;
  const auto add = [&](std::size_t i) {
    const std::uint64_t place = framed.places[i];
    if (__builtin_add_overflow(tallies[place], framed.tallies[i], &tallies[place])) [[unlikely]] {
      spill(place, 1);
    }
  };
  tried_ += values.size();
  for (std::size_t done = 0; done < values.size(); done += Framed::kSize) {
    const auto part = values.subspan(done, std::min(Framed::kSize, values.size() - done));
    const bool any_outside = frame(part, window_, framed);
    std::size_t i = 0;
    for (; i + 8 <= part.size(); i += 8) {
      prefetch(&part[i], kFarAhead);
#pragma GCC unroll 8
      for (std::size_t step = 0; step < 8; ++step) add(i + step);
    }
    for (; i < part.size(); ++i) add(i);
    if (!any_outside) continue;
    double outside[Framed::kSize];
    std::size_t missed = 0;
    for (i = 0; i < part.size(); ++i) {
      outside[missed] = part[i];
      missed += framed.places[i] == Window::kOutside;
    }
    sketch_.place({{outside, missed}, {}});
    missed_ += missed;
  }
}

}  // namespace steinbound::sketch
