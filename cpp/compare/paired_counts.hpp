// Two columns' counts of the same categories, in little room however many those are.
#pragma once

#include <vector>

#include "compare/dictionary.hpp"

namespace steinbound::compare {

// Rare categories with the same two counts differ only in name. So only the first few of them are
// listed, and the last of those stands for the rest too.
struct PairedCounts {
  static constexpr std::size_t kListed = 20;

  std::vector<std::size_t> places;  // in the dictionary
  std::vector<double> first, second, repeats;
};

// Fills the dictionary, which must be empty.
PairedCounts paired_counts(Dictionary& dictionary, const TextView& first, const TextView& second);

}  // namespace steinbound::compare
