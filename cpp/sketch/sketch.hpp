// A weighted measure on the line in under 1 MiB. docs/sketch.md describes it.
//
// A cell is all the floats that agree except in their last `shift` bits. The shift is the least at
// which the cells in use fit, so it depends on the set of values alone, and not on their order.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sketch/census.hpp"

namespace steinbound::sketch {

struct CellArrays {
  std::vector<double> left, right, mass, share;  // as in CellList
};

class Sketch {
 public:
  static constexpr std::size_t kCapacity = 38'000;
  // Up to here float64 counts exactly.
  static constexpr std::uint64_t kMostValues = std::uint64_t{1} << 53;
  // There are only 2^15 keys at this shift, so no more is ever needed.
  static constexpr unsigned kMostShift = 49;

  // A sketch that is to be merged into another may as well start at that one's shift.
  explicit Sketch(unsigned shift = 0);

  // Values must be finite, and weights finite and positive. Needs no memory.
  void add(const Block& block, double largest_weight) {
    admit(block, largest_weight);
    place(block);
  }
  // The two halves of `add`: counting a block and fitting the unit of mass to it, then storing it.
  void admit(const Block& block, double largest_weight);
  void place(const Block& block);
  // Stores admitted values that were summed, with weights times factor(), at this shift or less.
  void place(std::uint64_t key, Load load);
  double factor() const;
  // Coarsens to `least` or more. Exact values need some forty doublings, so an exact sketch skips
  // the shifts that are too fine for its cells together with what `upcoming` adds to a Census.
  template <class Upcoming>
  void anticipate(unsigned least, const Upcoming& upcoming) {
    const auto is_too_fine = [&](unsigned shift) {
      Census census(table_->slots, shift, kCapacity);
      for (const Cell& cell : used()) census.add(cell.key);
      upcoming(census);
      return census.overflows();
    };
    if (shift_ == 0 && (least > 0 || is_too_fine(0))) {
      least = 1;
      for (unsigned step = 32; step > 0; step /= 2) {
        if (least + step <= kMostShift && is_too_fine(least + step - 1)) least += step;
      }
    }
    coarsen(std::max(least, shift_));
  }
  // `other` must be another object. Changes nothing if it throws.
  void merge(const Sketch& other);
  void require_room(std::uint64_t values) const;

  std::uint64_t count() const { return count_; }
  unsigned shift() const { return shift_; }
  std::size_t size() const { return size_; }
  bool is_weighted() const { return weighted_; }
  CellArrays cells() const;

  std::string to_bytes() const;
  static Sketch from_bytes(std::string_view bytes);

 private:
  struct Cell {
    std::uint64_t key;
    Load load;
  };

  static constexpr unsigned kSlotBits = 16;
  // Masses are counted in units of 2^exponent, a multiple of kExponentStep near the largest weight.
  static constexpr int kExponentStep = 128;
  static constexpr int kMostExponent = 7 * kExponentStep;

  struct Table {
    std::uint16_t slots[1 << kSlotBits];  // open addressing; the place of a cell, or 0 for none
    Cell cells[1 + kCapacity];            // in order of arrival, after one that matches no key
  };
  static_assert(sizeof(Table) + 1024 < 1 << 20);

  std::span<Cell> used() const { return {table_->cells + 1, size_}; }
  std::vector<Cell> sorted() const;
  std::size_t find_or_insert(std::uint64_t key, std::size_t home);
  std::size_t add_located(const Block& block, Located& located);
  bool absorb(std::uint64_t finer_key, Load load);
  void coarsen(unsigned shift);
  static int exponent_for(double weight);
  void raise_exponent(int exponent);

  std::unique_ptr<Table> table_;
  std::size_t size_ = 0;
  std::uint64_t count_ = 0;
  unsigned shift_;
  int exponent_ = -kMostExponent;
  bool weighted_ = false;
};

}  // namespace steinbound::sketch
