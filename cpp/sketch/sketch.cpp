#include "sketch/sketch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "base/prefetch.hpp"

namespace steinbound::sketch {
namespace {

// Every bit of the result depends on every bit of the key.
std::uint64_t scrambled(std::uint64_t key) {
  key = (key ^ key >> 32) * kGolden;
  return (key ^ key >> 32) * kGolden;
}

Load scaled(const Load& load, int exponent) {
  if (exponent == 0) return load;
  return {std::ldexp(load.mass, exponent), std::ldexp(load.moment, exponent)};
}

}  // namespace

// The cells are left unwritten, so that a small sketch occupies few pages.
Sketch::Sketch(unsigned shift) : table_(new Table), shift_(std::min(shift, kMostShift)) {
  std::ranges::fill(table_->slots, 0);
  table_->cells[0] = {~std::uint64_t{0}, {0, 0}};
}

// The place of a key's cell, or 0 if the key is new and there is no room.
inline std::size_t Sketch::find_or_insert(std::uint64_t key, std::size_t home) {
  auto slot = static_cast<std::uint16_t>(home);
  for (; const std::size_t place = table_->slots[slot]; slot += scrambled(key) >> 48 | 1) {
    if (table_->cells[place].key == key) return place;
  }
  if (size_ == kCapacity) return 0;
  table_->slots[slot] = static_cast<std::uint16_t>(++size_);
  table_->cells[size_] = {key, {0, 0}};
  return size_;
}

// Adds a cell of this shift or a lower one, if there is room.
inline bool Sketch::absorb(std::uint64_t finer_key, Load load) {
  const std::uint64_t offset = finer_key & offset_mask(shift_), key = finer_key - offset;
  const std::size_t place = find_or_insert(key, home_of(key, shift_));
  if (!place) return false;
  Load& total = table_->cells[place].load;
  total.mass += load.mass;
  total.moment += load.moment + load.mass * static_cast<double>(static_cast<std::int64_t>(offset));
  return true;
}

// In place: a cell is only ever written at or before the one being read.
void Sketch::coarsen(unsigned shift) {
  const std::span<Cell> finer = used();
  std::ranges::fill(table_->slots, 0);
  size_ = 0;
  shift_ = shift;
  for (const Cell& cell : finer) absorb(cell.key, cell.load);
}

void Sketch::raise_exponent(int exponent) {
  if (exponent <= exponent_) return;
  for (Cell& cell : used()) cell.load = scaled(cell.load, exponent_ - exponent);
  exponent_ = exponent;
}

void Sketch::require_room(std::uint64_t values) const {
  if (values > kMostValues - count_) throw std::length_error("a sketch holds at most 2**53 values");
}

// Adds values until one finds no room, and says how many. All cells are found before any is
// written: a store whose address waits for the cache would hold up each load behind it.
std::size_t Sketch::add_located(const Block& block, Located& located) {
  std::size_t size = block.x.size();
  const double* const weights = block.companion.empty() ? block.x.data() : block.companion.data();
  Table& table = *table_;
  std::uint64_t* const places = located.slots;
  for (std::size_t i = 0; i < size; ++i) {
    prefetch(&block.x[i], kFarAhead);
    prefetch(weights + i, kFarAhead);
    std::size_t place = table.slots[located.slots[i]];
    if (table.cells[place].key != located.keys[i]) [[unlikely]] {
      place = find_or_insert(located.keys[i], located.slots[i]);
      if (!place) size = i;
    }
    places[i] = place;
  }
  // In sorted or constant data each addition would wait for the last to pass through memory.
  if (size > 0 && std::equal(places + 1, places + size, places)) {
    Load total{0, 0};
    for (std::size_t i = 0; i < size; ++i) total.add(located.loads[i]);
    table.cells[places[0]].load.add(total);
  } else {
    for (std::size_t i = 0; i < size; ++i) table.cells[places[i]].load.add(located.loads[i]);
  }
  return size;
}

int Sketch::exponent_for(double weight) {
  const int steps = (std::ilogb(weight) + 19 * kExponentStep / 2) / kExponentStep - 9;
  return std::min(steps * kExponentStep, kMostExponent);
}

double Sketch::factor() const {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 - exponent_) << 52);
}

void Sketch::admit(const Block& block, double largest_weight) {
  require_room(block.x.size());
  raise_exponent(exponent_for(largest_weight));
  count_ += block.x.size();
  weighted_ |= !block.companion.empty();
}

void Sketch::place(std::uint64_t key, Load load) {
  while (!absorb(key, load)) coarsen(shift_ + 1);
}

void Sketch::place(const Block& block) {
  const auto locate = simd::kernels<Kernels>().locate;
  Located located;
  for (std::size_t done = 0, i; done < block.x.size(); done += i) {
    const std::size_t size = std::min(Located::kSize, block.x.size() - done);
    locate(block.slice(done, size), shift_, factor(), located);
    i = add_located(block.slice(done, size), located);
    if (i == size) continue;
    const Block rest = block.slice(done + i, block.x.size() - done - i);
    anticipate(shift_ + 1, [&](Census& census) { census.add(rest); });
  }
}

void Sketch::merge(const Sketch& other) {
  if (other.count_ == 0) return;
  require_room(other.count_);
  raise_exponent(other.exponent_);
  if (other.shift_ > shift_) coarsen(other.shift_);
  count_ += other.count_;
  weighted_ |= other.weighted_;
  for (const Cell& cell : other.used()) {
    while (!absorb(cell.key, scaled(cell.load, other.exponent_ - exponent_))) {
      anticipate(shift_ + 1, [&](Census& census) {
        for (const Cell& each : other.used()) census.add(each.key);
      });
    }
  }
}

std::vector<Sketch::Cell> Sketch::sorted() const {
  std::vector<Cell> cells(used().begin(), used().end());
  // The bits of a negative float fall as it rises.
  std::ranges::sort(cells, {}, [](const Cell& cell) {
    const auto key = static_cast<std::int64_t>(cell.key);
    return key ^ (key >> 63 & INT64_MAX);
  });
  return cells;
}

CellArrays Sketch::cells() const {
  CellArrays arrays;
  const std::uint64_t last = offset_mask(shift_);
  for (const auto& [key, load] : sorted()) {
    const bool negative = key >> 63;
    const std::uint64_t first = negative && key << 1 == 0;  // 0 belongs to the cell on its right.
    const double inner = std::bit_cast<double>(key + first),
                 outer = std::bit_cast<double>(key + last);
    const double outward =
        last > first && load.mass > 0 ? (load.moment / load.mass - first) / (last - first) : 0;
    arrays.left.push_back(negative ? outer : inner);
    arrays.right.push_back(negative ? inner : outer);
    arrays.mass.push_back(load.mass);
    arrays.share.push_back(std::clamp(negative ? outward : 1 - outward, 0.0, 1.0));
  }
  return arrays;
}

}  // namespace steinbound::sketch
