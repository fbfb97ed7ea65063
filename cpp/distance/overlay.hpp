// Two measures on one partition of the line, and the distances that follow from that.
#pragma once

#include <span>
#include <vector>

#include "distance/enclose.hpp"

namespace steinbound {

// What is known of two CDFs between each pair of increasing edges. Only their difference matters,
// so in the right half both are held less 1, which keeps the digits of a far tail.
struct Overlay {
  std::span<const double> edges;  // the outer two may be infinite
  std::span<const CdfOnCell> f, g;
};

// ∫ |F - G| over the intervals of finite width.
Enclosure enclose_wasserstein(const Overlay& overlay);

// Closed cells in increasing order. Points are cells whose two ends are the same.
struct CellList {
  std::span<const double> left, right;
  std::span<const double> mass;   // of any total; empty where all are equal
  std::span<const double> share;  // (right - mean position) / (right - left); empty for points
};

struct CellArrays {
  std::vector<double> left, right, mass, share;

  CellList view() const { return {left, right, mass, share}; }
};

struct OverlayArrays {
  std::vector<double> edges;
  std::vector<CdfOnCell> f, g;
};

// The partition into runs of cells that overlap and the gaps between those runs.
OverlayArrays overlay_of(const CellList& u, const CellList& v);

}  // namespace steinbound
