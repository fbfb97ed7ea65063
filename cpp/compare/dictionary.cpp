#include "compare/dictionary.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "base/interrupt.hpp"
#include "base/prefetch.hpp"

namespace steinbound::compare {
namespace {

static_assert(std::endian::native == std::endian::little, "saved hashes read little-endian words");

// The two halves of the full product, one laid over the other.
std::uint64_t folded(std::uint64_t word) {
  const auto product = static_cast<unsigned __int128>(word) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

// Sixteen bytes at a time, the last filled up with zeros. docs/formats/table-sketch.md defines it.
inline std::uint64_t hash_of(std::string_view name, const char* readable_end) {
  // Sixteen bytes of this, from the right place, keep as many bytes as the name has left.
  static constexpr std::uint64_t kMasks[] = {~std::uint64_t{0}, ~std::uint64_t{0}, 0, 0};
  std::uint64_t hash = folded(name.size() + 1);
  do {
    const std::size_t size = std::min<std::size_t>(name.size(), 16);
    std::uint64_t words[2] = {}, masks[2];
    std::memcpy(masks, reinterpret_cast<const char*>(kMasks) + 16 - size, 16);
    if (readable_end - name.data() >= 16) [[likely]] {
      std::memcpy(words, name.data(), 16);
    } else {
      std::ranges::copy(name.substr(0, size), reinterpret_cast<char*>(words));
    }
    hash = folded(folded(hash ^ (words[0] & masks[0])) ^ (words[1] & masks[1]));
    name.remove_prefix(size);
  } while (!name.empty());
  return hash;
}

[[noreturn]] void refuse() { throw std::invalid_argument("a column of text is malformed"); }

// Empty, with no data, for a missing one.
inline std::string_view string_at(const TextView& text, std::size_t i) {
  if (!text.valid.empty() && !text.valid[i]) return {};
  const auto start = static_cast<std::size_t>(text.offsets[i]);
  const auto end = static_cast<std::size_t>(text.offsets[i + 1]);
  if (start > end || end > text.bytes.size()) refuse();
  return {text.bytes.data() + start, end - start};
}

// Slots from this many on are out of the cache.
constexpr std::size_t kLargeTable = 1 << 16;

// Fresh memory can take seconds a gigabyte to touch, so it is done in steps that an interrupt ends.
constexpr std::size_t kStep = 1 << 18;

// Leaves room for at least `size` items.
template <class Items>
void make_room(Items& items, std::size_t size, std::size_t spare) {
  if (size <= items.capacity()) return;
  Items moved;
  moved.reserve(size + spare);
  for (std::size_t first = 0; first < items.size(); first += kStep) {
    if (first > 0) check_interrupt();
    const auto* const from = items.data() + first;
    moved.insert(moved.end(), from, from + std::min(kStep, items.size() - first));
  }
  items = std::move(moved);
}

}  // namespace

std::string_view Dictionary::name(std::size_t place) const {
  const std::size_t start = place ? entries_[place - 1].name_end : 0;
  return std::string_view(names_).substr(start, entries_[place].name_end - start);
}

void Dictionary::reindex(std::size_t more) {
  const std::size_t size = entries_.size();
  if (size >= INT32_MAX / 2) throw std::length_error("a column has over 2**30 values");
  // A small table is kept sparse, since each collision is a mispredicted branch.
  const std::size_t wanted =
      std::max({3 * size, 2 * (size + more), std::min(64 * (size + 1), kLargeTable)});
  slots_.clear();
  slots_.reserve(std::bit_ceil(wanted));
  while (slots_.size() < std::bit_ceil(wanted)) {
    if (!slots_.empty()) check_interrupt();
    slots_.resize(std::min(slots_.size() + kStep, std::bit_ceil(wanted)));
  }
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = 0; place < size; ++place) {
    check_interrupt_at(place);
    prefetch<Fetch::to_write>(&slots_[entries_[std::min(place + 32, size - 1)].hash & mask]);
    std::size_t slot = entries_[place].hash & mask;
    while (slots_[slot]) slot = (slot + 1) & mask;
    slots_[slot] = static_cast<std::int32_t>(place + 1);
  }
}

std::int32_t Dictionary::add(std::uint64_t hash, std::string_view name, std::uint64_t count,
                             std::uint64_t charged) {
  const std::size_t crowding = slots_.size() < kLargeTable ? 16 : 2;
  if (crowding * entries_.size() >= slots_.size()) reindex();
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = hash & mask;
  while (slots_[slot] && entries_[slots_[slot] - 1].hash != hash) slot = (slot + 1) & mask;
  if (!slots_[slot]) {
    name = name.substr(0, longest_);
    make_room(names_, names_.size() + name.size(), names_.size());
    make_room(entries_, entries_.size() + 1, entries_.size());
    names_.append(name);
    entries_.push_back({hash, 0, 0, names_.size()});
    slots_[slot] = static_cast<std::int32_t>(entries_.size());
  }
  entries_[slots_[slot] - 1].count += count;
  entries_[slots_[slot] - 1].charged += charged;
  return slots_[slot];
}

void Dictionary::add(const TextView& column, std::size_t first, std::size_t stop,
                     std::int32_t* numbers) {
  TextView text = column;  // A copy, which no count can alias.
  if (text.bytes.empty()) text.bytes = "";
  const char* const readable_end = text.bytes.data() + text.bytes.size();
  if (slots_.empty()) reindex();
  // The string of a row, counted from 1.
  const auto place_of = [&](std::size_t row) -> std::size_t {
    const std::size_t i = static_cast<std::uint32_t>(text.codes[row]) + 1u;
    if (i > text.strings()) refuse();
    return i;
  };
  const auto string_of = [&](std::size_t row) __attribute__((always_inline)) {
    const std::size_t i = text.coded ? place_of(row) : row + 1;
    return i ? string_at(text, i - 1) : std::string_view();
  };

  if (text.coded && text.strings() <= stop - first) {
    std::vector<std::uint64_t> tallies(text.strings() + 1);
    for (std::size_t row = first; row < stop; ++row) {
      check_interrupt_at(row);
      ++tallies[place_of(row)];
    }
    std::vector<std::int32_t> renumbered(tallies.size());
    for (std::size_t i = 1; i < tallies.size(); ++i) {
      check_interrupt_at(i);
      const std::string_view name = string_at(text, i - 1);
      if (tallies[i] && name.data())
        renumbered[i] = add(hash_of(name, readable_end), name, tallies[i]);
    }
    for (std::size_t row = first; numbers && row < stop; ++row) {
      check_interrupt_at(row);
      numbers[row] = renumbered[place_of(row)];
    }
    return;
  }

  // A block is hashed first, so that the waits for a large table overlap.
  constexpr std::size_t kBlock = 128;
  const std::size_t known = entries_.size();
  for (std::size_t row = first; row < stop; row += kBlock) {
    const std::size_t done = row - first, size = std::min(kBlock, stop - row);
    check_interrupt_at(done + kBlock - 1);
    // Identifiers get their room at once.
    if (done == kLargeTable && entries_.size() - known > done - done / 64) reserve(stop - row);
    std::string_view names[kBlock];
    std::uint64_t hashes[kBlock];
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t i = 0; i < size; ++i) {
      names[i] = string_of(row + i);
      hashes[i] = names[i].data() ? hash_of(names[i], readable_end) : 0;
      prefetch(&slots_[hashes[i] & mask]);
    }
    for (std::size_t i = 0; mask >= kLargeTable && i < size; ++i) {
      prefetch(&entries_[std::max(slots_[hashes[i] & mask], 1) - 1]);
    }
    for (std::size_t i = 0; i < size; ++i) {
      std::int32_t number = slots_[hashes[i] & (slots_.size() - 1)];
      if (!names[i].data()) {
        number = 0;
      } else if (number && entries_[number - 1].hash == hashes[i]) [[likely]] {
        ++entries_[number - 1].count;
      } else {
        number = add(hashes[i], names[i], 1);
      }
      if (numbers) numbers[row + i] = number;
    }
  }
}

void Dictionary::reserve(std::size_t more) {
  const std::size_t size = entries_.size() + more, bytes = names_.size() / entries_.size() + 1;
  // Twice over, so that the other side's need no copy. Pages that stay unused cost nothing.
  make_room(entries_, size, size + kLargeTable);
  make_room(names_, size * bytes, (size + 2 * kLargeTable) * bytes);
  reindex(more);
}

void Dictionary::charge_all() {
  for (std::size_t place = 0; place < entries_.size(); ++place) {
    check_interrupt_at(place);
    entries_[place].charged = entries_[place].count;
  }
}

void Dictionary::rest() {
  slots_ = std::vector<std::int32_t>();
  entries_.shrink_to_fit();
  names_.shrink_to_fit();
}

}  // namespace steinbound::compare
