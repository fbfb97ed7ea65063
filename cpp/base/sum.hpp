// A running sum that keeps what each addition rounds away.
#pragma once

namespace steinbound {

// The relative error of one correctly rounded float64 operation.
inline constexpr double kRoundoff = 0x1p-53;

// T is double or a SIMD batch. The exact sum is high + low, up to the rounding of low itself.
template <class T = double>
struct Sum {
  T high = T(0.0);
  T low = T(0.0);

  // Knuth's two-sum, which needs no comparison of sizes.
  void add(T term) {
    const T total = high + term;
    const T taken = total - high;
    low += (high - (total - taken)) + (term - taken);
    high = total;
  }

  void add(const Sum& other) {
    add(other.high);
    low += other.low;
  }

  T value() const { return high + low; }
};

}  // namespace steinbound
