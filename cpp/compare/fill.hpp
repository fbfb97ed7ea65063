// Adding a batch of a table to its columns' summaries, on threads.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "compare/number_column.hpp"
#include "compare/text_column.hpp"

namespace steinbound::compare {

// A summary, or null for an empty one, and what to add to it.
template <class Summary, class Data>
struct Addition {
  const Summary* to;
  Data data;
};

using AnyAddition = std::variant<Addition<PackedColumn, Values>, Addition<TextColumn, TextView>>;
using AnySummary = std::variant<std::monostate, PackedColumn, TextColumn>;

// New summaries. The old ones stay as they are, so an update that fails has nothing to undo.
std::vector<AnySummary> filled(std::span<const AnyAddition> additions, std::size_t workers);

NumberColumn column_of(const Values& values);

}  // namespace steinbound::compare
