// A weighted sample that the caller owns, and scratch memory.
#pragma once

#include <sys/mman.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/rows.hpp"

namespace steinbound::exact {

// The companion, if there is one, holds the weights.
struct Side : Rows {
  // If set, `x` is typed as float64 but holds the bits of int64 values, which stand for their
  // differences from this, rounded.
  std::optional<std::int64_t> origin{};

  Side slice(std::size_t first, std::size_t count) const {
    return {Rows::slice(first, count), origin};
  }

  [[gnu::always_inline]] double* less_origin(std::span<const double> read, double* out) const {
    const auto zero = static_cast<std::uint64_t>(*origin);
    for (std::size_t i = 0; i < read.size(); ++i) {
      const std::uint64_t difference = std::bit_cast<std::uint64_t>(read[i]) - zero;
      out[i] = static_cast<double>(static_cast<std::int64_t>(difference));
    }
    return out;
  }

  // In place if they are plain doubles, otherwise converted into `buffer`.
  const double* read_values(double* buffer) const {
    return origin ? less_origin(x.read(buffer), buffer) : x.read(buffer).data();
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

// Room after the end of an array, which a kernel may read and write as part of its last vector.
inline constexpr std::size_t kPadding = 8;

// An aligned and padded array that is not zeroed, since it is written before it is read.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::size_t size) : size_(size) {
    if (size == 0) return;
    const std::size_t bytes = (size + kPadding) * sizeof(T) + 64;
    memory_.reset(new std::byte[bytes]);
    const auto address = reinterpret_cast<std::uintptr_t>(memory_.get());
    items_ = reinterpret_cast<T*>(memory_.get() + -address % 64);
#ifdef MADV_HUGEPAGE
    // As NumPy does. Faulting in small pages costs as much as filling them.
    if (bytes >= 1 << 22) madvise(memory_.get() + -address % 4096, bytes - 4096, MADV_HUGEPAGE);
#endif
  }

  T* data() const { return items_; }
  std::size_t size() const { return size_; }
  T& operator[](std::size_t i) const { return items_[i]; }
  std::span<T> span() const { return {items_, size_}; }

 private:
  std::unique_ptr<std::byte[]> memory_;
  T* items_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace steinbound::exact
