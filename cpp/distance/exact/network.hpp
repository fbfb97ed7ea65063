// A bitonic sorting network on vectors of any width. Include only from *.simd.cpp files.
#pragma once

#include <limits>
#include <span>

#include "simd/batch.hpp"

namespace steinbound::exact {
namespace {

using simd::Batch;
using simd::kLanes;

template <std::size_t Flip>
struct Partners {
  static constexpr std::uint64_t get(std::size_t lane, std::size_t) { return lane ^ Flip; }
};

template <std::size_t Flip>
struct UpperLanes {
  static constexpr bool get(std::size_t lane, std::size_t) { return (lane ^ Flip) < lane; }
};

// Every comparison sends the smaller key to the lower position and leaves equal keys in place. So
// infinite padding never moves, and comparisons with positions past the end can be left out.
template <bool Loaded>
class Network {
 public:
  Network(std::span<double> keys, double* payload)
      : keys_(keys.data()), payload_(payload), rows_((keys.size() + kLanes - 1) / kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      keys_[keys.size() + lane] = std::numeric_limits<double>::infinity();
      if constexpr (Loaded) payload_[keys.size() + lane] = 0;
    }
  }

  void sort() const {
    for (std::size_t row = 0; row < rows_; ++row) store(row, sorted<kLanes>(load(row)));
    for (std::size_t half = 1; half < rows_; half *= 2) {
      for (std::size_t middle = half; middle < rows_; middle += 2 * half) {
        for (std::size_t i = 0; i < half && middle + i < rows_; ++i) {
          Lanes low = load(middle - 1 - i), high = flipped<kLanes - 1>(load(middle + i));
          order(low, high);
          store(middle - 1 - i, low);
          store(middle + i, flipped<kLanes - 1>(high));
        }
      }
      clean(half / 2);
    }
  }

  // Sorts keys that first fall and then rise.
  void merge() const {
    std::size_t gap = 1;
    while (gap < rows_) gap *= 2;
    clean(gap / 2);
  }

 private:
  struct Lanes {
    Batch keys, payload;
  };

  // Compares rows `gap` apart, then half as far apart, and so on down to neighbouring lanes.
  XSIMD_INLINE void clean(std::size_t gap) const {
    for (; gap > 1; gap /= 2) {
      for (std::size_t row = gap; row < rows_; row = (row + 1) | gap) {
        Lanes low = load(row - gap), high = load(row);
        order(low, high);
        store(row - gap, low);
        store(row, high);
      }
    }
    std::size_t row = 0;
    for (; gap && row + 1 < rows_; row += 2) {
      Lanes low = load(row), high = load(row + 1);
      order(low, high);
      store(row, cleaned<kLanes / 2>(low));
      store(row + 1, cleaned<kLanes / 2>(high));
    }
    for (; row < rows_; ++row) store(row, cleaned<kLanes / 2>(load(row)));
  }

  XSIMD_INLINE Lanes load(std::size_t row) const {
    return {Batch::load_unaligned(keys_ + row * kLanes),
            Loaded ? Batch::load_unaligned(payload_ + row * kLanes) : Batch(0.0)};
  }

  XSIMD_INLINE void store(std::size_t at, const Lanes& row) const {
    row.keys.store_unaligned(keys_ + at * kLanes);
    if constexpr (Loaded) row.payload.store_unaligned(payload_ + at * kLanes);
  }

  template <std::size_t Flip>
  static XSIMD_INLINE Lanes flipped(const Lanes& row) {
    constexpr auto kFrom =
        xsimd::make_batch_constant<std::uint64_t, Partners<Flip>, Batch::arch_type>();
    return {xsimd::swizzle(row.keys, kFrom), xsimd::swizzle(row.payload, kFrom)};
  }

  static XSIMD_INLINE void order(Lanes& low, Lanes& high) {
    const auto swap = high.keys < low.keys;
    const Lanes least{xsimd::min(low.keys, high.keys),
                      xsimd::select(swap, high.payload, low.payload)};
    high = {xsimd::max(low.keys, high.keys), xsimd::select(swap, low.payload, high.payload)};
    low = least;
  }

  // Compares each lane with lane ^ Flip.
  template <std::size_t Flip>
  static XSIMD_INLINE Lanes exchanged(const Lanes& row) {
    constexpr auto kUpper =
        xsimd::make_batch_bool_constant<double, UpperLanes<Flip>, Batch::arch_type>();
    const Lanes other = flipped<Flip>(row);
    const Batch keys =
        xsimd::select(kUpper, xsimd::max(row.keys, other.keys), xsimd::min(row.keys, other.keys));
    return {keys, xsimd::select(keys == row.keys, row.payload, other.payload)};
  }

  template <std::size_t Gap>
  static XSIMD_INLINE Lanes cleaned(const Lanes& row) {
    if constexpr (Gap == 0) {
      return row;
    } else {
      return cleaned<Gap / 2>(exchanged<Gap>(row));
    }
  }

  // Sorts each run of `Run` lanes.
  template <std::size_t Run>
  static XSIMD_INLINE Lanes sorted(const Lanes& row) {
    if constexpr (Run == 1) {
      return row;
    } else {
      return cleaned<Run / 4>(exchanged<Run - 1>(sorted<Run / 2>(row)));
    }
  }

  double* keys_;
  double* payload_;
  std::size_t rows_;
};

}  // namespace
}  // namespace steinbound::exact
