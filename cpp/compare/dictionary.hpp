// Numbering and counting the distinct strings of a column.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace steinbound::compare {

// Strings laid out as Arrow does. With `codes`, row i is string codes[i], and -1 is a missing one.
struct TextView {
  std::span<const std::int64_t> offsets;
  std::string_view bytes;
  std::span<const bool> valid;  // for each string; or empty
  std::span<const std::int32_t> codes;
  bool coded = false;

  std::size_t strings() const { return offsets.size() - 1; }
  std::size_t rows() const { return coded ? codes.size() : strings(); }
};

// A category is known by the 64-bit hash of its bytes, which saved files hold.
class Dictionary {
 public:
  struct Entry {
    std::uint64_t hash, count;
    std::uint64_t charged;   // a part of the count; see TextColumn and paired_counts
    std::uint64_t name_end;  // in `names_`; the name starts where the last one ended
  };

  // Names are cut to `longest` bytes.
  explicit Dictionary(std::size_t longest = SIZE_MAX) : longest_(longest) {}

  // Counts the rows from `first` to `stop`. Unless `numbers` is null it receives, for each, the
  // place of its entry counted from 1, or 0 if it is missing.
  void add(const TextView& text, std::size_t first, std::size_t stop, std::int32_t* numbers);
  std::int32_t add(std::uint64_t hash, std::string_view name, std::uint64_t count,
                   std::uint64_t charged = 0);

  std::span<const Entry> entries() const { return entries_; }
  std::string_view name(std::size_t place) const;
  std::size_t bytes() const { return entries_.size() * sizeof(Entry) + names_.size(); }
  // Charges each entry its whole count.
  void charge_all();
  // Frees the index and all spare room. The next `add` builds the index again.
  void rest();

 private:
  // With room for `more` entries.
  void reindex(std::size_t more = 0);
  void reserve(std::size_t more);

  std::size_t longest_;
  std::vector<Entry> entries_;
  std::string names_;
  std::vector<std::int32_t> slots_;  // open addressing; a place counted from 1, or 0 for none
};

}  // namespace steinbound::compare
