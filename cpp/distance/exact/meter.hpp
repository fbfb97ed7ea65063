// What a distance has to say about the pieces of D = F - G that the refinement brings to it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "distance/exact/side.hpp"
#include "distance/steps.hpp"

namespace steinbound::exact {

enum Standing : std::uint8_t {
  kDone = 0,
  kAbove = 1,  // the integrand is positive throughout; only the cell's moment is still needed
  kOpen = 2,   // the cell's points have to be looked at
  kBelow = 3,
};

// A cell is settled only if the integrand stays this share of the cell's mass clear of 0. Its area
// is a difference of two terms, which can then cancel by no more than this.
inline constexpr double kClearance = 1.0 / 64;

// Heights are in units of D times the `unit` given to `begin`, which keeps counts whole.
struct CellLevels {
  std::span<const double> edges;
  std::span<const double> heights;  // D just left of each edge
  std::span<const double> rises;    // what F gains in each cell
};

// A stretch on which F - G keeps one sign.
struct SignedPiece {
  double start, stop;
  int sign;
};

// Lengthens the last piece if `next` continues it, and adds `next` otherwise.
inline void extend(std::vector<SignedPiece>& pieces, const SignedPiece& next) {
  if (!pieces.empty() && pieces.back().stop == next.start && pieces.back().sign == next.sign) {
    pieces.back().stop = next.stop;
  } else {
    pieces.push_back(next);
  }
}

// Gathers one distance after another. The pieces of each arrive in any order.
class Meter {
 public:
  virtual ~Meter() = default;

  virtual bool accepts_infinities() const = 0;
  // How many times the usual number of cells is best. Each doubling halves the open points.
  virtual double fineness() const { return 1; }
  // Starts the next distance.
  virtual void begin(double unit) = 0;
  // Says how many points it has.
  virtual void reserve(std::size_t /*points*/) {}
  // On entry a standing is kDone if D is constant on the cell, at the height of its right edge, and
  // kOpen otherwise. Takes account of each cell that it does not leave open.
  virtual void settle(const CellLevels& cells, std::span<Standing> standings) = 0;
  // Σ sign × (jump of D) × (x - left edge) over the points of cells that were given a sign.
  virtual void take_moment(double) {}
  // Where two edges are equal, the level between them means nothing.
  virtual void take(const Steps& steps) = 0;
  // A short cut for samples of one size, whose sorted points in `extent` these are, and of which u
  // has `lead` more points than v further left. Returns false if the meter needs the steps.
  virtual bool take_paired(const LineSpan& /*extent*/, std::int64_t /*lead*/,
                           std::span<const double> /*u*/, std::span<const double> /*v*/) {
    return false;
  }
  // Every distance since the last call.
  virtual std::vector<double> finish() = 0;

  // A fresh meter of the same kind for another thread, or null if this one cannot share its work.
  virtual std::unique_ptr<Meter> fork() const = 0;
  // Whether forks may take parts of one distance, and not only whole ones.
  virtual bool has_parts() const { return true; }
  // Takes in what a fork made of some pieces of the current distance.
  virtual void join(double part) = 0;
};

}  // namespace steinbound::exact
