#include "compare/fill.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/fork_join.hpp"

namespace steinbound::compare {
namespace {

// The columns of an array that is stored by rows share cache lines. So a few neighbours are read
// together, a short stretch of rows at a time.
constexpr std::size_t kNeighbours = 8, kStretch = 2048;

using NumberAddition = Addition<NumberColumn, Values>;

bool are_neighbours(const AnyAddition& first, const AnyAddition& second) {
  const auto *a = std::get_if<NumberAddition>(&first), *b = std::get_if<NumberAddition>(&second);
  return a && b && a->data.size == b->data.size && std::abs(a->data.stride) > 8 &&
         a->data.stride == b->data.stride;
}

template <class Summary, class Data>
Summary& start(const Addition<Summary, Data>& addition, AnySummary& made) {
  return addition.to ? made.emplace<Summary>(*addition.to) : made.emplace<Summary>();
}

void fill_numbers(std::span<const AnyAddition> additions, AnySummary* made) {
  const std::size_t rows = std::get<NumberAddition>(additions[0]).data.size;
  std::vector<NumberColumn::Filler> fillers;
  fillers.reserve(additions.size());
  for (const AnyAddition& addition : additions) {
    fillers.emplace_back(start(std::get<NumberAddition>(addition), *made++), rows);
  }
  for (std::size_t first = 0; first < rows; first += kStretch) {
    check_interrupt_at(first + kStretch - 1);
    for (std::size_t i = 0; i < additions.size(); ++i) {
      const Values& values = std::get<NumberAddition>(additions[i]).data;
      fillers[i].add(values.slice(first, std::min(kStretch, rows - first)));
    }
  }
  for (auto& filler : fillers) filler.finish();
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
      start(*text, made[first]).add(text->data);
    } else {
      fill_numbers(additions.subspan(first, count), &made[first]);
    }
  });
  return made;
}

}  // namespace steinbound::compare
