// The values that recur most, each with a mass that it certainly has.
//
// A value that is held is counted exactly from then on. When the table is full, the values that can
// have the least mass make room, so one with more than 1/96 of all that was offered always stays.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "sketch/kernels.hpp"

namespace steinbound::sketch {

class HeavyValues {
 public:
  static constexpr std::size_t kMost = 128;

  struct Entry {
    std::uint64_t bits;
    double mass;
    double unseen;  // about the most that it may have had before it was held
  };

  std::span<const Entry> entries() const { return {entries_, size_}; }

  // Where values seldom recur, making room for each would be slow. So once room is short, one is
  // taken in about every `gap` of mass, at uneven intervals that keep step with no stream.
  void offer(std::uint64_t bits, double mass, double gap) {
    if (const std::size_t place = slot_of(bits)) {
      entries_[place - 1].mass += mass;
    } else if ((passed_ += mass) >= due_) {
      insert({bits, mass, dropped_ + (passed_ - mass)});
      passed_ = 0;
      due_ = size_ < kKept ? 0 : gap * 0x1p-52 * static_cast<double>(scrambled(++taken_) >> 11);
    }
  }

  // Takes a value at once.
  void hold(std::uint64_t bits, double mass) {
    due_ = passed_ = 0;
    offer(bits, mass, 0);
  }

  // Takes a value that is not held, and whose whole mass this is.
  void hold_whole(std::uint64_t bits, double mass) {
    if (mass > dropped_) insert({bits, mass, 0});
  }

  void scale(int exponent) {
    for (double* mass : {&dropped_, &passed_, &due_}) *mass = std::ldexp(*mass, exponent);
    for (Entry& entry : std::span(entries_, size_)) {
      entry = {entry.bits, std::ldexp(entry.mass, exponent), std::ldexp(entry.unseen, exponent)};
    }
  }

 private:
  static constexpr std::size_t kKept = kMost * 3 / 4;

  // Holds one more than the value's place, or is the free slot where that would go.
  std::uint8_t& slot_of(std::uint64_t bits) {
    auto slot = static_cast<std::uint8_t>((bits ^ bits >> 32) * kGolden >> 56);
    while (slots_[slot] && entries_[slots_[slot] - 1].bits != bits) ++slot;
    return slots_[slot];
  }

  void insert(const Entry& entry) {
    if (size_ == kMost) {
      const auto most = [](const Entry& each) { return each.mass + each.unseen; };
      std::ranges::nth_element(entries_, entries_ + kKept, std::greater<>(), most);
      dropped_ = std::max(dropped_, most(entries_[kKept]));
      std::ranges::fill(slots_, 0);
      for (size_ = 0; size_ < kKept; ++size_) slot_of(entries_[size_].bits) = size_ + 1;
    }
    slot_of(entry.bits) = size_ + 1;
    entries_[size_++] = entry;
  }

  Entry entries_[kMost]{};
  std::uint8_t slots_[256]{};
  std::size_t size_ = 0;
  std::uint64_t taken_ = 0;
  double dropped_ = 0;           // the most that a value which made room can have had
  double passed_ = 0, due_ = 0;  // the mass not taken since one was, and how much will not be
};

}  // namespace steinbound::sketch
