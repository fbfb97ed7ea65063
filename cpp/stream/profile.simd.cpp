#include "stream/profile.hpp"

#include "stream/interleave.hpp"

namespace steinbound::stream {
namespace {

template <class T>
XSIMD_INLINE double value_at(const std::byte* data, std::size_t place) {
  T value;
  std::memcpy(&value, data + place * sizeof(T), sizeof value);
  return value;
}

template <class T>
XSIMD_INLINE void summarise_values(const std::byte* x, std::size_t i, double scale, Stretch& out) {
  const std::size_t end = i + out.count;
  out.first = value_at<T>(x, i);
  out.last = value_at<T>(x, end - 1);
  const double origin = -out.first * scale;

  // Four chains of each sum, so that no addition waits for the one before.
  constexpr std::size_t kChains = 4;
  Batch sums[kChains] = {0.0, 0.0, 0.0, 0.0}, squares[kChains] = {0.0, 0.0, 0.0, 0.0};
  Batch products[kChains] = {0.0, 0.0, 0.0, 0.0}, before = 0.0;
  const std::size_t from = i;
  for (; i + kChains * kLanes <= end; i += kChains * kLanes) {
#pragma GCC unroll 4
    for (std::size_t c = 0; c < kChains; ++c) {
      const Batch y = xsimd::fma(load_widened<T>(x, i + c * kLanes), Batch(scale), Batch(origin));
      sums[c] += y;
      squares[c] = xsimd::fma(y, y, squares[c]);
      products[c] = xsimd::fma(y, simd::shift_in<1>(before, y), products[c]);
      before = y;
    }
  }
  const auto total = [](const Batch(&chains)[kChains]) {
    return xsimd::reduce_add((chains[0] + chains[1]) + (chains[2] + chains[3]));
  };
  double sum = total(sums), square = total(squares), product = total(products);
  double last = i == from ? 0 : value_at<T>(x, i - 1) * scale + origin;
  for (; i < end; ++i) {
    const double y = value_at<T>(x, i) * scale + origin;
    sum += y;
    square += y * y;
    product += y * last;
    last = y;
  }
  out.sum = sum;
  out.squares = square;
  out.steps = 2 * (square - product) - last * last;  // since the first y is 0
}

template <class T>
XSIMD_INLINE double total_of(const std::byte* v, std::size_t i, std::size_t end) {
  Batch even = 0.0, odd = 0.0;
  for (; i + 2 * kLanes <= end; i += 2 * kLanes) {
    even += load_widened<T>(v, i);
    odd += load_widened<T>(v, i + kLanes);
  }
  double total = xsimd::reduce_add(even + odd);
  for (; i < end; ++i) total += value_at<T>(v, i);
  return total;
}

void summarise(Packed x, Packed companion, std::size_t place, double scale, Stretch& stretch) {
  x.is_float ? summarise_values<float>(x.data, place, scale, stretch)
             : summarise_values<double>(x.data, place, scale, stretch);
  if (!companion.data) return;
  const std::size_t end = place + stretch.count;
  stretch.variance = companion.is_float ? total_of<float>(companion.data, place, end)
                                        : total_of<double>(companion.data, place, end);
}

}  // namespace

STEINBOUND_KERNELS(ProfileKernels, summarise);

}  // namespace steinbound::stream
