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

double widen(Half x) {
  // With its fields moved into a float's, a half is too small by the difference of the two biases.
  const std::uint32_t bits = x.bits;
  const std::uint32_t special = (bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
  return std::bit_cast<float>((bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | special) * 0x1p112f;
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
