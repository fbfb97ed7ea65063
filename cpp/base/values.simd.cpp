// Plain loops, which the compiler vectorises for each instruction set.
#include "base/values.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "simd/batch.hpp"

namespace steinbound {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Half {
  std::uint16_t bits;
};

struct Boolean {
  std::uint8_t byte;
};

double widen(Boolean x) { return static_cast<std::int32_t>(x.byte != 0); }

template <class T>
struct Rounded {
  T whole;
};

template <class T>
double widen(Rounded<T> x) {
  return static_cast<double>(x.whole);
}

// No step goes through a subnormal float, which a process that flushes them would read as 0.
double widen(Half x) {
  const std::uint32_t bits = x.bits, size = bits & 0x7fff;
  const std::uint32_t rebiased = (size << 13) + (size >= 0x7c00 ? 224 << 23 : 112 << 23);
  const float small = static_cast<float>(static_cast<std::int32_t>(size)) * 0x1p-24f;
  const std::uint32_t is_small = size < 0x400 ? ~0u : 0;
  const std::uint32_t wide =
      (std::bit_cast<std::uint32_t>(small) & is_small) | (rebiased & ~is_small);
  return std::bit_cast<float>((bits & 0x8000) << 16 | wide);
}

template <class T>
double widen(T x) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    constexpr std::uint64_t kExact = std::uint64_t{1} << 53;
    constexpr std::uint64_t kBelowZero = std::is_signed_v<T> ? kExact : 0;
    const bool exact = static_cast<std::uint64_t>(x) + kBelowZero <= kExact + kBelowZero;
    return static_cast<double>(x) + (exact ? 0.0 : kNan);
  } else {
    return static_cast<double>(x);
  }
}

template <class T, bool Swapped>
XSIMD_INLINE void convert_run(const std::byte* __restrict data, std::ptrdiff_t stride,
                              std::size_t size, double* __restrict out) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < size; ++i, data += stride) {
    T x;
    if constexpr (Swapped) {
      std::reverse_copy(data, data + sizeof(T), reinterpret_cast<std::byte*>(&x));
    } else {
      std::memcpy(&x, data, sizeof(T));
    }
    out[i] = widen(x);
  }
}

template <class T>
void convert_as(const Values& values, double* out) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    if (values.may_round) return convert_as<Rounded<T>>(values, out);
  }
  if (values.swapped) {
    convert_run<T, true>(values.data, values.stride, values.size, out);
  } else if (values.stride == sizeof(T)) {
    convert_run<T, false>(values.data, sizeof(T), values.size, out);
  } else {
    convert_run<T, false>(values.data, values.stride, values.size, out);
  }
}

void convert(const Values& values, double* out) {
  // In the order of ValueType.
  static constexpr void (*kConverters[])(const Values&, double*) = {
      convert_as<double>,        convert_as<float>,         convert_as<Half>,
      convert_as<long double>,   convert_as<std::int8_t>,   convert_as<std::int16_t>,
      convert_as<std::int32_t>,  convert_as<std::int64_t>,  convert_as<std::uint8_t>,
      convert_as<std::uint16_t>, convert_as<std::uint32_t>, convert_as<std::uint64_t>,
      convert_as<Boolean>};
  kConverters[static_cast<int>(values.type)](values, out);
}

}  // namespace

STEINBOUND_KERNELS(ConversionKernels, convert);

}  // namespace steinbound
