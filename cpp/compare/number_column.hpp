// A column of numbers: a small sketch, and a count of each infinity.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/rows.hpp"
#include "sketch/draft.hpp"
#include "sketch/packed.hpp"

namespace steinbound::compare {

class NumberColumn {
 public:
  // Enough for the margins of a column in memory, whose distances are exact.
  static constexpr std::size_t kCapacity = 2'170;

  NumberColumn() = default;

  // Adds values to a column, which holds them after `finish`. NaN is passed over.
  class Filler {
   public:
    Filler(NumberColumn& column, std::size_t upcoming) : column_(column), upcoming_(upcoming) {}
    void add(const Values& values);
    void finish();

   private:
    void add_finite(const Block& block);

    NumberColumn& column_;
    std::size_t upcoming_;
    std::optional<sketch::Draft> draft_;  // has the column's sketch meanwhile
  };

  const sketch::Sketch& finite() const { return finite_; }
  // How many values were -inf, and how many +inf.
  std::array<std::uint64_t, 2> infinities() const { return infinities_; }
  std::uint64_t count() const { return finite_.count() + infinities_[0] + infinities_[1]; }

 private:
  friend class PackedColumn;
  NumberColumn(sketch::Sketch finite, std::array<std::uint64_t, 2> infinities)
      : finite_(std::move(finite)), infinities_(infinities) {}

  sketch::Sketch finite_{0, kCapacity};
  std::array<std::uint64_t, 2> infinities_{};
};

// What a table's sketch keeps of such a column, in under 64 KB.
class PackedColumn {
 public:
  PackedColumn() = default;
  // Takes what `opened` gave.
  explicit PackedColumn(NumberColumn&& column)
      : finite_(std::move(column.finite_)), infinities_(column.infinities_) {}

  NumberColumn opened() const { return {finite_.opened(), infinities_}; }
  std::uint64_t count() const { return finite_.count() + infinities_[0] + infinities_[1]; }

  void merge(const PackedColumn& other);
  // The sketch must be unweighted.
  void merge(const sketch::Sketch& other);

  std::string to_bytes() const;
  static PackedColumn from_bytes(std::string_view bytes);

 private:
  sketch::PackedSketch finite_;
  std::array<std::uint64_t, 2> infinities_{};
};

}  // namespace steinbound::compare
