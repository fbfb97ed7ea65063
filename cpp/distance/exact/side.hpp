// A weighted sample that the caller owns, and scratch memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>

#include "base/rows.hpp"

namespace steinbound::exact {

// The companion, if there is one, holds the weights.
struct Side : Rows {
  // If set, the values are native int64, and stand for their differences from this, rounded.
  std::optional<std::int64_t> origin{};

  Side slice(std::size_t first, std::size_t count) const {
    return {Rows::slice(first, count), origin};
  }

  void copy_values(double* out) const {
    if (!origin) return x.copy_to(out);
    const Values from = x;
    const auto zero = static_cast<std::uint64_t>(*origin);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < from.size; ++i) {
      std::uint64_t tick;
      std::memcpy(&tick, from.slice(i, 1).data, sizeof tick);
      out[i] = static_cast<double>(static_cast<std::int64_t>(tick - zero));
    }
  }

  // In place if they are plain doubles, otherwise converted into `buffer`.
  const double* read_values(double* buffer) const {
    if (!origin) return x.read(buffer).data();
    copy_values(buffer);
    return buffer;
  }
};

// The stretch [start, stop) of the line. It owns the points from `start` to `last`, which is the
// float before `stop`, except that the rightmost stretch also owns +inf.
struct LineSpan {
  double start;
  double stop;
  double last;

  bool owns(double x) const { return x >= start && x <= last; }
};

// An array that is not zeroed, since it is written before it is read.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::size_t size) : items_(size ? new T[size] : nullptr), size_(size) {}

  T* data() const { return items_.get(); }
  std::size_t size() const { return size_; }
  T& operator[](std::size_t i) const { return items_[i]; }
  std::span<T> span() const { return {data(), size_}; }

 private:
  std::unique_ptr<T[]> items_;
  std::size_t size_ = 0;
};

}  // namespace steinbound::exact
