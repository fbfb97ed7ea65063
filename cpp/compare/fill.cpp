#include "compare/fill.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/fork_join.hpp"

namespace steinbound::compare {
namespace {

// The columns of an array that is stored by rows share cache lines. So a few neighbours are read
// together, a short stretch of rows at a time.
constexpr std::size_t kNeighbours = 8, kStretch = 2048;

using NumberAddition = Addition<PackedColumn, Values>;

bool are_neighbours(const AnyAddition& first, const AnyAddition& second) {
  const auto *a = std::get_if<NumberAddition>(&first), *b = std::get_if<NumberAddition>(&second);
  return a && b && a->data.size == b->data.size && std::abs(a->data.stride) > 8 &&
         a->data.stride == b->data.stride;
}

// The columns are of one length.
void fill(std::span<NumberColumn> columns, std::span<const Values> values) {
  const std::size_t rows = values[0].size;
  std::vector<NumberColumn::Filler> fillers;
  fillers.reserve(columns.size());
  for (NumberColumn& column : columns) fillers.emplace_back(column, rows);
  for (std::size_t first = 0; first < rows; first += kStretch) {
    check_interrupt_at(first + kStretch - 1);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      fillers[i].add(values[i].slice(first, std::min(kStretch, rows - first)));
    }
  }
  for (auto& filler : fillers) filler.finish();
}

void fill_packed(std::span<const AnyAddition> additions, AnySummary* made) {
  std::vector<NumberColumn> columns;
  std::vector<Values> values;
  columns.reserve(additions.size());
  for (const AnyAddition& addition : additions) {
    const auto& [to, data] = std::get<NumberAddition>(addition);
    columns.push_back(to ? to->opened() : PackedColumn().opened());
    values.push_back(data);
  }
  fill(columns, values);
  for (NumberColumn& column : columns) made++->emplace<PackedColumn>(std::move(column));
}

}  // namespace

std::vector<AnySummary> filled(std::span<const AnyAddition> additions, std::size_t workers) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < additions.size(); ++i) {
    const bool joins = i > 0 && are_neighbours(additions[i - 1], additions[i]);
    if (!joins || i - starts.back() == kNeighbours) starts.push_back(i);
  }
  starts.push_back(additions.size());

  std::vector<AnySummary> made(additions.size());
  fork_join(workers, starts.size() - 1, [&](std::size_t, std::size_t task) {
    const std::size_t first = starts[task], count = starts[task + 1] - first;
    if (const auto* text = std::get_if<Addition<TextColumn, TextView>>(&additions[first])) {
      made[first].emplace<TextColumn>(text->to ? *text->to : TextColumn()).add(text->data);
    } else {
      fill_packed(additions.subspan(first, count), &made[first]);
    }
  });
  return made;
}

NumberColumn column_of(const Values& values) {
  NumberColumn column;
  fill({&column, 1}, {&values, 1});
  return column;
}

}  // namespace steinbound::compare
