#include "compare/text_column.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "base/bytes.hpp"
#include "base/interrupt.hpp"

namespace steinbound::compare {
namespace {

// Between prunings the dictionary grows by at most this many entries, and so stays in the cache.
constexpr std::size_t kRowsAtOnce = 1 << 14;
constexpr std::uint64_t kMostValues = std::uint64_t{1} << 53;

}  // namespace

void TextColumn::add(const TextView& text) {
  const std::size_t step = text.strings() <= kRowsAtOnce ? text.rows() : kRowsAtOnce;
  for (std::size_t first = 0; first < text.rows(); first += step) {
    named_.add(text, first, std::min(first + step, text.rows()), nullptr);
    prune();
    check_interrupt();
  }
  named_.rest();
}

void TextColumn::merge(const TextColumn& other) {
  const auto entries = other.named_.entries();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    named_.add(entries[i].hash, other.named_.name(i), entries[i].count, entries[i].charged);
  }
  if (!other.unnamed_.empty()) unnamed_.resize(kBuckets);
  for (std::size_t i = 0; i < other.unnamed_.size(); ++i) unnamed_[i] += other.unnamed_[i];
  prune();
  named_.rest();
}

void TextColumn::prune() {
  if (named_.bytes() <= kMostBytes) return;
  const auto entries = named_.entries();
  // The least amount that leaves few enough bytes, found by bisection.
  const auto fits_without = [&](std::uint64_t amount) {
    std::size_t bytes = 0, start = 0;
    for (const auto& entry : entries) {
      const std::size_t size = sizeof entry + entry.name_end - std::exchange(start, entry.name_end);
      bytes += entry.count - entry.charged > amount ? size : 0;
    }
    return bytes <= kMostBytes;
  };
  std::uint64_t taken = 1;
  while (!fits_without(taken)) taken *= 2;
  for (std::uint64_t step = taken / 4; step > 0; step /= 2) {
    if (fits_without(taken - step)) taken -= step;
  }

  Dictionary kept(kLongestName);
  unnamed_.resize(kBuckets);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto [hash, count, charged, _] = entries[i];
    if (count - charged > taken) {
      kept.add(hash, named_.name(i), count, charged + taken);
    } else {
      unnamed_[bucket_of(hash)] += count;
    }
  }
  named_ = std::move(kept);
}

std::uint64_t TextColumn::count() const {
  std::uint64_t total = std::reduce(unnamed_.begin(), unnamed_.end());
  for (const auto& entry : named_.entries()) total += entry.count;
  return total;
}

std::string TextColumn::to_bytes() const {
  // In order of hash, so that the bytes do not tell the order of the rows.
  const auto entries = named_.entries();
  std::vector<std::size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return entries[i].hash; });

  ByteWriter out;
  std::string names;
  out.integer(unnamed_.size());
  for (const std::uint64_t count : unnamed_) out.integer(count);
  out.integer(entries.size());
  for (const std::size_t i : order) {
    out.integer(entries[i].hash);
    out.integer(entries[i].count);
    out.integer(entries[i].charged);
    out.integer(named_.name(i).size());
    names += named_.name(i);
  }
  return out.bytes() + names;
}

TextColumn TextColumn::from_bytes(std::string_view bytes) {
  TextColumn column;
  ByteReader in(bytes);
  std::uint64_t room = kMostValues;
  const auto read_count = [&] {
    const std::uint64_t count = in.integer("count of a category", room);
    room -= count;
    return count;
  };
  column.unnamed_.resize(in.integer("count of buckets", kBuckets));
  ByteReader::require(column.unnamed_.size() % kBuckets == 0, "it lacks some buckets");
  std::ranges::generate(column.unnamed_, read_count);

  const std::size_t size = in.integer("count of categories", kMostBytes);
  std::size_t at = 8 * (2 + column.unnamed_.size() + 4 * size);
  for (std::size_t i = 0; i < size; ++i) {
    const std::uint64_t hash = in.integer("hash"), count = read_count();
    const std::uint64_t charged = in.integer("charge on a category", count);
    const std::size_t length = in.integer("length of a name", kLongestName);
    ByteReader::require(at + length <= bytes.size(), "it ends before its names");
    ByteReader::require(count > charged && (i == 0 || column.named_.entries().back().hash < hash),
                        "its categories are empty or out of order");
    column.named_.add(hash, bytes.substr(at, length), count, charged);
    at += length;
  }
  ByteReader::require(at == bytes.size() && column.named_.bytes() <= kMostBytes,
                      "a column of text is too long");
  column.named_.rest();
  return column;
}

}  // namespace steinbound::compare
