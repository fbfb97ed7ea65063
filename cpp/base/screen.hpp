// The rules for masks, missing values, weights and ranges: which rows count, and which are refused.
#pragma once

#include <cstdint>
#include <span>

#include "base/values.hpp"
#include "simd/dispatch.hpp"

namespace steinbound {

// What a column may hold. Both ends are allowed.
struct Rule {
  double least = 0;
  double most = 0;
  bool whole = false;
  bool omit = false;    // a missing value drops its row, and is no fault
  bool weight = false;  // a 0 drops its row, whatever else but a missing value is in it
};

struct Column {
  Values values;
  Values masked{};  // true where the row is left out unseen; or empty
  Values null{};    // true where the value is missing; or empty
  Rule rule{};
};

struct ScreenKernels {
  // Returns false, having written nothing, if every row counts. Otherwise it sets `kept` for each
  // row. Throws a Refusal for the first row that may neither stay nor be dropped.
  bool (*screen)(std::span<const Column> columns, std::span<bool> kept);
  // Copies the words that are kept, and says how many. `out` must have room for them all.
  std::size_t (*select)(std::span<const std::uint64_t> words, const bool* kept, std::uint64_t* out);

  template <simd::Isa>
  static const ScreenKernels& build();
};

}  // namespace steinbound
