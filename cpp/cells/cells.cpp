#include "cells/cells.hpp"

namespace steinbound {

void Cells::grow(int low, int high) {
  // Spare cells at each end keep a slowly spreading path from copying the run at every step.
  constexpr int kSpare = 32;
  const int size = static_cast<int>(contents_.size());
  int first = std::max(low - kSpare, 0);
  int end = std::min(high + 1 + kSpare, grid::kSize);
  if (size > 0) {
    first = low < first_ ? first : first_;
    end = high >= first_ + size ? end : first_ + size;
  }
  std::vector<Content> grown(end - first);
  if (size > 0) std::ranges::copy(contents_, grown.begin() + (first_ - first));
  contents_.swap(grown);
  first_ = first;
}

void Cells::merge(const Cells& other) {
  if (other.contents_.empty()) return;
  Content* into = open(other.first_, other.first_ + static_cast<int>(other.contents_.size()) - 1);
  for (const Content& content : other.contents_) (into++)->add(content);
}

std::vector<Cell> Cells::occupied(double reach) const {
  std::vector<Cell> cells;
  cells.reserve(contents_.size());
  for (int cell = first_; const auto& [mass, moment] : contents_) {
    if (mass > 0) {
      const double left = std::clamp(grid::edge(cell), -reach, reach);
      const double right = std::clamp(grid::edge(cell + 1), -reach, reach);
      cells.push_back({left, right, mass, std::clamp(moment / mass, left, right)});
    }
    ++cell;
  }
  return cells;
}

void Cells::write(ByteWriter& out) const {
  out.integer(first_);
  out.integer(contents_.size());
  for (const auto& [mass, moment] : contents_) {
    out.real(mass);
    out.real(moment);
  }
}

Cells Cells::read(ByteReader& in) {
  Cells cells;
  cells.first_ = static_cast<int>(in.integer("first cell", grid::kSize - 1));
  cells.contents_.resize(in.integer("number of cells", grid::kSize - cells.first_));
  for (auto& [mass, moment] : cells.contents_) {
    mass = in.finite("cell mass");
    moment = in.finite("cell moment");
    ByteReader::require(mass >= 0 && mass < 1e300, "a cell's mass is out of range");
  }
  return cells;
}

}  // namespace steinbound
