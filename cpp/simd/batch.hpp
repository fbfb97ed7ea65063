// The vector type of the instruction set being compiled. Include only from *.simd.cpp files, and
// keep their code in an unnamed namespace.
#pragma once

#include <cstddef>
#include <xsimd/xsimd.hpp>

#include "simd/dispatch.hpp"

namespace steinbound::simd {
namespace {

using Batch = xsimd::batch<double>;
using Mask = Batch::batch_bool_type;
constexpr std::size_t kLanes = Batch::size;

template <std::size_t Distance>
struct ShiftedLanes {
  static constexpr std::uint64_t get(std::size_t lane, std::size_t lanes) {
    return lanes - Distance + lane;
  }
};

// The last `Distance` lanes of `before`, followed by the first lanes of `now`.
template <std::size_t Distance>
XSIMD_INLINE Batch shift_in(Batch before, Batch now) {
  return xsimd::shuffle(
      before, now,
      xsimd::make_batch_constant<std::uint64_t, ShiftedLanes<Distance>, Batch::arch_type>());
}

// For a batch that is used twice. GCC would load it again for each use, and loads are scarce.
XSIMD_INLINE Batch loaded_once(const double* from) {
  Batch batch = Batch::load_unaligned(from);
#ifdef __x86_64__
  asm("" : "+v"(batch.data));
#endif
  return batch;
}

// 0, 1, 2, ...
XSIMD_INLINE Batch lane_numbers() {
  alignas(64) static constexpr double kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  static_assert(kLanes <= std::size(kNumbers));
  return Batch::load_aligned(kNumbers);
}

// Folds a sequence of batches with an associative `Op`, giving every prefix. Each lane first folds
// the window of kLanes values that ends at it, so only one operation a batch waits on the last.
template <class Op, std::size_t Window = 1>
class PrefixScan {
 public:
  explicit PrefixScan(Batch identity) : before_(identity), wider_(identity) {}
  XSIMD_INLINE Batch operator()(Batch now) {
    const Batch doubled = Op{}(shift_in<Window>(before_, now), now);
    before_ = now;
    return wider_(doubled);
  }

 private:
  Batch before_;
  PrefixScan<Op, 2 * Window> wider_;
};

template <class Op>
class PrefixScan<Op, kLanes> {
 public:
  explicit PrefixScan(Batch identity) : total_(identity) {}
  XSIMD_INLINE Batch operator()(Batch window) { return total_ = Op{}(total_, window); }

 private:
  Batch total_;
};

}  // namespace
}  // namespace steinbound::simd

// Defines Table::build for this instruction set, from the table's members in order.
#define STEINBOUND_KERNELS(Table, ...)          \
  static constexpr Table k##Table{__VA_ARGS__}; \
  template <::steinbound::simd::Isa>            \
  const Table& Table::build() {                 \
    return k##Table;                            \
  }                                             \
  template const Table& Table::build<::steinbound::simd::Isa::STEINBOUND_ISA>()
