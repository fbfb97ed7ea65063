#include "prior/order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/interrupt.hpp"
#include "prior/kernels.hpp"

namespace steinbound::prior {
namespace {

// The centre and the scale come from a few evenly spaced values. They affect only the speed.
KeyMap map_for(std::span<const double> x, int bits) {
  std::array<double, 9> sample;
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = x[i * x.size() / sample.size()];
  std::sort(sample.begin(), sample.end());
  const double scale = std::min(sample[7] - sample[4], sample[4] - sample[1]);
  return {sample[4], scale > 0 ? scale : 0x1p-10, bits};
}

}  // namespace

std::span<const std::uint64_t> Order::of(std::span<const double> x) {
  // Some hundreds of keys to a value make equal keys rare.
  const int digit_bits = std::min((static_cast<int>(std::bit_width(x.size())) + 9) / 2, 14);
  entries_.resize(x.size());
  spare_.resize(x.size());
  simd::kernels<DrawKernels>().keys(x, map_for(x, 2 * digit_bits), entries_.data());
  sort_by_keys(digit_bits);
  settle_equal_keys(x);
  return entries_;
}

void Order::sort_by_keys(int digit_bits) {
  const std::size_t digits = std::size_t{1} << digit_bits;
  const auto low = [=](std::uint64_t entry) { return entry >> 32 & (digits - 1); };
  const auto high = [=](std::uint64_t entry) { return entry >> (32 + digit_bits); };
  counts_.assign(2 * digits, 0);
  std::uint32_t *lows = counts_.data(), *highs = lows + digits;
  for (std::uint64_t entry : entries_) {
    ++lows[low(entry)];
    ++highs[high(entry)];
  }
  std::exclusive_scan(lows, highs, lows, std::uint32_t{0});
  std::exclusive_scan(highs, highs + digits, highs, std::uint32_t{0});
  std::uint64_t *entries = entries_.data(), *spare = spare_.data();
  check_interrupt();
  for (std::uint64_t entry : entries_) spare[lows[low(entry)]++] = entry;
  check_interrupt();
  for (std::uint64_t entry : spare_) entries[highs[high(entry)]++] = entry;
  check_interrupt();
}

void Order::settle_equal_keys(std::span<const double> x) {
  const auto same_key = [](std::uint64_t a, std::uint64_t b) { return (a ^ b) >> 32 == 0; };
  const auto less = [x](std::uint64_t a, std::uint64_t b) { return x[index(a)] < x[index(b)]; };
  // Only equal keys cost a look at the values, and a run that is in order, as ties are, no more.
  const auto descends = [&](std::uint64_t a, std::uint64_t b) {
    return same_key(a, b) && less(b, a);
  };
  const auto begin = entries_.begin(), end = entries_.end();
  for (auto at = begin; (at = std::adjacent_find(at, end, descends)) != end;) {
    auto first = at, last = at;
    while (first != begin && same_key(first[-1], *at)) --first;
    while (last != end && same_key(*last, *at)) ++last;
    std::sort(first, last, less);
    at = last;
  }
}

}  // namespace steinbound::prior
