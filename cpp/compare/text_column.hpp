// A column of text in under 64 KB, however many distinct values it has.
//
// Categories are counted exactly while they fit. After that, as Misra and Gries do, all are charged
// the same amount, and those whose counts are used up are dropped. A dropped count goes to a bucket
// that the category's hash chooses, so the total of each bucket's categories stays exact.
#pragma once

#include "compare/dictionary.hpp"

namespace steinbound::compare {

class TextColumn {
 public:
  static constexpr std::size_t kBuckets = 2048, kLongestName = 120, kMostBytes = 46'000;

  static constexpr std::size_t bucket_of(std::uint64_t hash) { return hash >> 53; }
  static_assert(kBuckets == 1 << (64 - 53));

  void add(const TextView& text);
  void merge(const TextColumn& other);

  const Dictionary& named() const { return named_; }
  // The counts that have lost their names, by bucket. Empty while there are none.
  std::span<const std::uint64_t> unnamed() const { return unnamed_; }
  std::uint64_t count() const;

  std::string to_bytes() const;
  static TextColumn from_bytes(std::string_view bytes);

 private:
  void prune();

  Dictionary named_{kLongestName};
  std::vector<std::uint64_t> unnamed_;
};

}  // namespace steinbound::compare
