// A column of numbers in under 64 KB: a small sketch, and a count of each infinity.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/rows.hpp"
#include "sketch/draft.hpp"

namespace steinbound::compare {

class NumberColumn {
 public:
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

  void merge(const NumberColumn& other);
  // The sketch must be unweighted.
  void merge(const sketch::Sketch& other) { finite_.merge(other); }

  const sketch::Sketch& finite() const { return finite_; }
  // How many values were -inf, and how many +inf.
  std::array<std::uint64_t, 2> infinities() const { return infinities_; }
  std::uint64_t count() const { return finite_.count() + infinities_[0] + infinities_[1]; }

  std::string to_bytes() const;
  static NumberColumn from_bytes(std::string_view bytes);

 private:
  sketch::Sketch finite_{0, sketch::Sketch::kSmallCapacity};
  std::array<std::uint64_t, 2> infinities_{};
};

}  // namespace steinbound::compare
