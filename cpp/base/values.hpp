// A read-only view of numbers of any type, stride and byte order, read as float64 a piece at a
// time.
#pragma once

#include <cstddef>
#include <span>

#include "simd/dispatch.hpp"

namespace steinbound {

// The floating-point types come first.
enum class ValueType { f64, f32, f16, long_double, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

struct Values {
  const std::byte* data = nullptr;
  std::size_t size = 0;
  std::ptrdiff_t stride = sizeof(double);  // in bytes
  ValueType type = ValueType::f64;
  bool swapped = false;    // the byte order is not this machine's
  bool may_round = false;  // an integer beyond 2^53 is rounded, as does no harm in a weight

  static Values of(std::span<const double> numbers) {
    return {reinterpret_cast<const std::byte*>(numbers.data()), numbers.size()};
  }

  Values slice(std::size_t first, std::size_t count) const {
    const std::byte* const start = data + static_cast<std::ptrdiff_t>(first) * stride;
    return {start, count, stride, type, swapped, may_round};
  }

  // Whether a NaN is a missing value. Among integers it stands for one that float64 would round,
  // which is never omitted.
  bool may_be_missing() const { return type <= ValueType::long_double; }

  // Whether the values lie in memory as an array of double.
  bool is_plain() const {
    return type == ValueType::f64 && !swapped && stride == sizeof(double) &&
           reinterpret_cast<std::size_t>(data) % alignof(double) == 0;
  }

  // Writes all the values to `out`. An integer beyond 2^53 in size becomes NaN, so that the check
  // for non-finite values, which every caller makes, also catches a conversion that would round.
  void copy_to(double* out) const;

  // The values as doubles: in place if they are plain, otherwise converted into `buffer`.
  std::span<const double> read(double* buffer) const {
    if (is_plain()) return {reinterpret_cast<const double*>(data), size};
    copy_to(buffer);
    return {buffer, size};
  }
};

struct ConversionKernels {
  void (*convert)(const Values& values, double* out);

  template <simd::Isa>
  static const ConversionKernels& build();
};

inline void Values::copy_to(double* out) const {
  simd::kernels<ConversionKernels>().convert(*this, out);
}

}  // namespace steinbound
