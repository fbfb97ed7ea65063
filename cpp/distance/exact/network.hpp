// A bitonic sorting network on vectors of any width. Include only from *.simd.cpp files.
#pragma once

#include <bit>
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
// infinite padding never moves, and comparisons with rows past the end can be left out.
// With a `Width` of 1, each lane is sorted by itself.
template <bool Loaded, std::size_t Width = kLanes>
class Network {
 public:
  // Works in `keys` and `payload`, on the keys that `from` holds. All three may be read to the end
  // of their last vector.
  Network(std::span<const double> from, double* keys, double* payload)
      : from_(from), keys_(keys), payload_(payload), rows_((from.size() + kLanes - 1) / kLanes) {}

  void sort() const {
    for_tiles<true>();
    for (std::size_t half = kTile; half < rows_; half *= 2) {
      for (std::size_t middle = half; middle < rows_; middle += 2 * half) {
        for (std::size_t i = 0; i < half && middle + i < rows_; ++i) {
          exchange<Width - 1>(middle - 1 - i, middle + i);
        }
      }
      clean(half / 2);
    }
  }

  // Sorts keys that first fall and then rise.
  void merge() const {
    if (rows_) store(rows_ - 1, first_load(rows_ - 1));
    clean(std::bit_ceil(rows_) / 2);
  }

 private:
  // So many rows stay in registers.
  static constexpr std::size_t kTile = Loaded ? 4 : kLanes / Width == 8 ? 16 : 8;

  struct Lanes {
    Batch keys, payload;
  };

  // Compares rows `gap` apart, then half as far apart, and so on down to neighbouring lanes.
  void clean(std::size_t gap) const {
    for (; gap >= kTile; gap /= 2) {
      for (std::size_t row = gap; row < rows_; row = (row + 1) | gap) exchange<0>(row - gap, row);
    }
    for_tiles<false>();
  }

  template <std::size_t Flip>
  XSIMD_INLINE void exchange(std::size_t lower, std::size_t upper) const {
    Lanes low = load(lower), high = load(upper);
    order<Flip>(low, high);
    store(lower, low);
    store(upper, high);
  }

  template <bool Sort, std::size_t Rows = kTile>
  XSIMD_INLINE void for_tiles(std::size_t row = 0) const {
    for (; row + Rows <= rows_; row += Rows) tile<Sort, Rows>(*this, row);
    if constexpr (Rows > 1) {
      if (row < rows_) for_tiles<Sort, Rows - 1>(row);
    }
  }

  // Sorts or cleans some rows among themselves.
  template <bool Sort, std::size_t Rows>
  [[gnu::noinline]] static void tile(const Network& network, std::size_t first) {
    const Network self = network;
    Lanes rows[Rows];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Rows; ++i) {
      rows[i] =
          Sort ? sorted<Width>(self.first_load(first + i, i + 1 == Rows)) : self.load(first + i);
    }
    if constexpr (Sort) {
      merge_rows<1>(rows);
    } else {
      clean_rows<kTile / 2, 0>(rows);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Rows; ++i) self.store(first + i, rows[i]);
  }

  // Merges sorted runs of `Half` rows, until they are one.
  template <std::size_t Half, std::size_t Rows>
  static XSIMD_INLINE void merge_rows(Lanes (&rows)[Rows]) {
    if constexpr (Half < Rows) {
      clean_rows<2 * Half - 1, Width - 1>(rows);
      merge_rows<2 * Half>(rows);
    }
  }

  // Compares each row with row ^ Partner, and goes on with the nearer ones.
  template <std::size_t Partner, std::size_t Flip, std::size_t Rows>
  static XSIMD_INLINE void clean_rows(Lanes (&rows)[Rows]) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < Rows; ++i) {
      if (Partner == 0) rows[i] = cleaned<Width / 2>(rows[i]);
      if ((i ^ Partner) < i) order<Flip>(rows[i ^ Partner], rows[i]);
    }
    if constexpr (Partner > 0) clean_rows<std::bit_floor(Partner) / 2, 0>(rows);
  }

  XSIMD_INLINE Lanes first_load(std::size_t row, bool padded = true) const {
    const Lanes read{Batch::load_unaligned(from_.data() + row * kLanes), load(row).payload};
    if (!padded) return read;
    const auto left = static_cast<std::ptrdiff_t>(from_.size() - row * kLanes);
    const simd::Mask real = simd::lane_numbers() < static_cast<double>(left);
    return {xsimd::select(real, read.keys, Batch(std::numeric_limits<double>::infinity())),
            xsimd::select(real, read.payload, Batch(0.0))};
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
    if constexpr (Flip == 0) return row;
    constexpr auto kFrom =
        xsimd::make_batch_constant<std::uint64_t, Partners<Flip>, Batch::arch_type>();
    return {xsimd::swizzle(row.keys, kFrom), xsimd::swizzle(row.payload, kFrom)};
  }

  // Compares each lane of `low` with lane ^ Flip of `high`.
  template <std::size_t Flip>
  static XSIMD_INLINE void order(Lanes& low, Lanes& high) {
    const Lanes other = flipped<Flip>(high);
    const auto swap = other.keys < low.keys;
    high = {xsimd::max(low.keys, other.keys), xsimd::select(swap, low.payload, other.payload)};
    low = {xsimd::min(low.keys, other.keys), xsimd::select(swap, other.payload, low.payload)};
    // Bare keys may stay reversed, since it does no harm if padding and a real infinity swap.
    if constexpr (Loaded) high = flipped<Flip>(high);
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

  std::span<const double> from_;
  double* keys_;
  double* payload_;
  std::size_t rows_;
};

}  // namespace
}  // namespace steinbound::exact
