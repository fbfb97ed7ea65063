#include "compare/paired_counts.hpp"

#include "base/interrupt.hpp"

namespace steinbound::compare {

PairedCounts paired_counts(Dictionary& dictionary, const TextView& first, const TextView& second) {
  dictionary.add(first, 0, first.rows(), nullptr);
  dictionary.charge_all();
  dictionary.add(second, 0, second.rows(), nullptr);

  constexpr std::size_t kRare = 64;
  struct Alike {
    std::size_t listed, last;
  };
  const auto entries = dictionary.entries();
  const bool is_long = entries.size() > kRare * kRare;
  std::vector<Alike> rare(is_long ? kRare * kRare : 0);
  PairedCounts found;
  for (std::size_t place = 0; place < entries.size(); ++place) {
    check_interrupt_at(place);
    const std::uint64_t x = entries[place].charged, y = entries[place].count - x;
    if (is_long && x < kRare && y < kRare) {
      Alike& alike = rare[x * kRare + y];
      if (alike.listed == PairedCounts::kListed) {
        ++found.repeats[alike.last];
        continue;
      }
      alike = {alike.listed + 1, found.places.size()};
    }
    found.places.push_back(place);
    found.first.push_back(static_cast<double>(x));
    found.second.push_back(static_cast<double>(y));
    found.repeats.push_back(1);
  }
  return found;
}

}  // namespace steinbound::compare
