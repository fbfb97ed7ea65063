// Plain loops, which the compiler vectorises for each instruction set.
#include "mle/integers.hpp"

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "simd/batch.hpp"

namespace steinbound::mle {
namespace {

template <class T, bool Squares>
bool sums_of(const Values& values, const Recipe& recipe, double largest, SampleSums& out) {
  // Narrow values are added in runs that cannot overflow 32 bits. Unsigned sums may wrap freely.
  using Partial = std::conditional_t<sizeof(T) <= 2, std::int32_t, std::uint64_t>;
  constexpr std::size_t kRun = 1 << 14;
  T least = std::numeric_limits<T>::max(), most = std::numeric_limits<T>::min();
  std::uint64_t total = 0, squares = 0;
  for (std::size_t first = 0; first < values.size; first += kRun) {
    const std::size_t end = values.size - first < kRun ? values.size : first + kRun;
    Partial partial = 0;
    for (std::size_t i = first; i < end; ++i) {
      T x;
      std::memcpy(&x, values.data + i * sizeof(T), sizeof(T));
      least = x < least ? x : least;
      most = x > most ? x : most;
      partial += static_cast<Partial>(x);
      if constexpr (Squares) {
        const std::int64_t narrow = static_cast<std::int32_t>(x);
        squares += static_cast<std::uint64_t>(narrow * narrow);
      }
    }
    total += static_cast<std::uint64_t>(partial);
    if (static_cast<double>(least) < -largest || static_cast<double>(most) > largest) return false;
  }
  const auto low = static_cast<double>(least), high = static_cast<double>(most);
  if (low < recipe.least || high > recipe.most) return false;
  const auto exact = static_cast<std::int64_t>(total);
  out.count = static_cast<double>(values.size);
  out.total.high = static_cast<double>(exact);
  out.total.low = static_cast<double>(exact - static_cast<std::int64_t>(out.total.high));
  out.least = low;
  out.most = high;
  if constexpr (Squares) {
    // Σ(x - c)² is exact for the whole number c nearest the mean, so nothing cancels after it.
    const auto n = static_cast<std::int64_t>(values.size);
    const auto c = static_cast<std::int64_t>(out.total.high / out.count + (exact < 0 ? -0.5 : 0.5));
    const auto about = static_cast<std::int64_t>(squares) - c * (2 * exact - n * c);
    const auto rest = static_cast<double>(exact - n * c);
    out.squares.high = static_cast<double>(about) - rest * rest / out.count;
  }
  return true;
}

template <class T, bool Boolean = false>
bool sums_as(const Values& values, const Recipe& recipe, SampleSums& out) {
  if (values.swapped || values.stride != sizeof(T)) return false;
  if (recipe.extra == Extra::none)
    return sums_of<T, false>(values, recipe, Boolean ? 1 : 0x1p44, out);
  return recipe.extra == Extra::squares &&
         sums_of<T, true>(values, recipe, Boolean ? 1 : 0x1p21, out);
}

bool summarise(const Values& values, const Recipe& recipe, SampleSums& out) {
  using enum ValueType;
  switch (values.type) {
    case boolean:
      return sums_as<std::uint8_t, true>(values, recipe, out);
    case u8:
      return sums_as<std::uint8_t>(values, recipe, out);
    case i8:
      return sums_as<std::int8_t>(values, recipe, out);
    case u16:
      return sums_as<std::uint16_t>(values, recipe, out);
    case i16:
      return sums_as<std::int16_t>(values, recipe, out);
    case u32:
      return sums_as<std::uint32_t>(values, recipe, out);
    case i32:
      return sums_as<std::int32_t>(values, recipe, out);
    case u64:
      return sums_as<std::uint64_t>(values, recipe, out);
    case i64:
      return sums_as<std::int64_t>(values, recipe, out);
    default:
      return false;
  }
}

}  // namespace

STEINBOUND_KERNELS(IntegerKernels, summarise);

}  // namespace steinbound::mle
