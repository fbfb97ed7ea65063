// The chained scan: tiles take turns, round by round, to carry the totals across their blocks.
#pragma once

#include <atomic>
#include <cmath>

#include "base/refusal.hpp"
#include "stream/crowding.hpp"
#include "stream/path.hpp"

namespace steinbound::stream {

class Chain {
 public:
  Chain(const Path& path, const Totals& start) : path_(path) {
    for (int round = 0; round < path.rounds; ++round) turns_[round].totals = start;
  }

  void carry(std::size_t tile, int round, std::span<PathBlock> blocks) {
    auto& [turn, totals] = turns_[round];
    Crowding::wait_for(turn, tile);
    for (std::size_t slot = 0; slot < path_.slots.size(); ++slot) {
      if (path_.slots[slot].round != round) continue;
      const Fold fold = path_.slots[slot].fold;
      Sum<> total = totals[slot];
      for (PathBlock& block : blocks) {
        block.before[slot] = total.value();
        fold_into(total, fold, block.own[slot]);
      }
      totals[slot] = total;
    }
    turn.store(tile + 1, std::memory_order_release);
  }

  // A sum that was ever NaN or infinite still is.
  Totals finished() const {
    Totals totals{};
    for (std::size_t slot = 0; slot < path_.slots.size(); ++slot) {
      totals[slot] = turns_[path_.slots[slot].round].totals[slot];
      if (path_.slots[slot].fold == Fold::sum && !std::isfinite(totals[slot].value()))
        throw Refusal();
    }
    return totals;
  }

 private:
  // The turn guards its round's slots, and brings them along in its cache line.
  struct alignas(64) Turn {
    std::atomic<std::size_t> tile{0};
    Totals totals;
  };

  const Path& path_;
  Turn turns_[kMostRounds];
};

}  // namespace steinbound::stream
