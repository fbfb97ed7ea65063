#include "sketch/packed.hpp"

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"

namespace steinbound::sketch {
namespace {

static_assert(std::endian::native == std::endian::little, "moments are copied as they lie");

constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
constexpr std::size_t kLongestCell = 10 + sizeof(double);

// Seven bits a byte, the lowest first.
inline char* put(char* at, std::uint64_t number) {
  for (; number >= 128; number >>= 7) *at++ = static_cast<char>(number | 128);
  *at++ = static_cast<char>(number);
  return at;
}

inline std::uint64_t take(const char*& at) {
  std::uint64_t number = static_cast<std::uint8_t>(*at++);
  if (number < 128) return number;
  number -= 128;
  for (unsigned shift = 7; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    number |= std::uint64_t{byte & 127u} << shift;
    if (byte < 128) break;
  }
  return number;
}

// The skips stand apart from the cells, so that where a cell starts does not wait for the last one.
struct Packer {
  char *cells, *skips;
  unsigned shift;
  std::uint64_t expected = 0;

  [[gnu::always_inline]] void add(const Sketch::Bucket cell) {
    const std::uint64_t number = rank_of(cell.key) >> shift, skipped = number - expected;
    const std::uint64_t flag = skipped > 0;
    cells = put(cells, 2 * static_cast<std::int64_t>(cell.load.mass) + flag);
    std::memcpy(cells, &cell.load.moment, sizeof(double));
    cells += shift > 0 ? sizeof(double) : 0;
    // Sparse cells skip at random, so a short skip takes no branch.
    if (skipped < 128) [[likely]] {
      *skips = static_cast<char>(skipped);
      skips += flag;
    } else {
      skips = put(skips, skipped);
    }
    expected = number + 1;
  }
};

// It may read kLongestCell bytes at each pointer, whatever they are.
struct Unpacker {
  const char *cells, *skips;
  unsigned shift;
  std::uint64_t number = 0;

  [[gnu::always_inline]] Sketch::Bucket next() {
    const std::uint64_t head = take(cells), flag = head & 1;
    if (const std::uint64_t byte = static_cast<std::uint8_t>(*skips) & (0 - flag); byte < 128) {
      number += byte;
      skips += flag;
    } else {
      number += take(skips);
    }
    const std::uint64_t rank = number++ << shift;
    Sketch::Bucket cell{rank & kSign ? rank ^ kSign : ~rank & ~offset_mask(shift),
                        {static_cast<double>(static_cast<std::int64_t>(head >> 1)), 0}};
    if (shift == 0) return cell;
    std::memcpy(&cell.load.moment, cells, sizeof(double));
    cells += sizeof(double);
    return cell;
  }
};

// The cells and their skips. Those that were unpacked are still in order, so only later ones are
// sorted.
std::pair<std::string, std::string> packed(std::span<const Sketch::Bucket> cells, unsigned shift) {
  const auto rank = [](const Sketch::Bucket& cell) { return rank_of(cell.key); };
  const auto late = std::ranges::is_sorted_until(cells, {}, rank);
  std::vector<Sketch::Bucket> later(late, cells.end());
  std::ranges::sort(later, {}, rank);

  const std::size_t room = cells.size() * kLongestCell;
  const auto buffer = std::make_unique_for_overwrite<char[]>(2 * room);
  char* const first = buffer.get();
  Packer to{first, first + room, shift};
  auto early = cells.begin();
  for (const Sketch::Bucket& cell : later) {
    while (early != late && rank(*early) < rank(cell)) to.add(*early++);
    to.add(cell);
  }
  while (early != late) to.add(*early++);
  return {std::string(first, to.cells), std::string(first + room, to.skips)};
}

}  // namespace

PackedSketch::PackedSketch(Sketch&& sketch) {
  for (;; sketch.coarsen(sketch.shift() + 1)) {
    auto [cells, skips] = packed(sketch.used(), sketch.shift());
    if (cells.size() + skips.size() > kMostBytes && sketch.shift() < kMostShift) continue;
    cells_ = std::move(cells);
    skips_ = std::move(skips);
    state_ = sketch.state_;
    return;
  }
}

Sketch PackedSketch::opened() const {
  Sketch sketch(0, kCapacity);
  sketch.state_ = state_;
  Unpacker cells{cells_.data(), skips_.data(), state_.shift};
  for (Sketch::Bucket& cell : std::span(&sketch.cells_[1], state_.size)) cell = cells.next();
  sketch.index_cells();
  return sketch;
}

std::string PackedSketch::to_bytes() const {
  ByteWriter out;
  out.integer(cells_.size());
  out.integer(skips_.size());
  return out.bytes() + cells_ + skips_ + opened().bytes_of({});
}

PackedSketch PackedSketch::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  const std::size_t of_cells = in.integer("length of cells", bytes.size());
  const std::size_t length = of_cells + in.integer("length of skips", bytes.size());
  ByteReader::require(16 + length <= bytes.size(), "it ends within its cells");
  const std::string padded = std::string(bytes.substr(16, length)) + std::string(kLongestCell, 0);
  const char *const middle = padded.data() + of_cells, *const end = padded.data() + length;
  const auto read = [&](ByteReader&, unsigned shift, std::span<Sketch::Bucket> cells) {
    Unpacker from{padded.data(), middle, shift};
    for (Sketch::Bucket& cell : cells) {
      cell = from.next();
      if (from.cells > middle || from.skips > end) break;
    }
    ByteReader::require(from.cells == middle && from.skips == end,
                        "its cells do not fill their length");
  };
  Sketch sketch = Sketch::read_with(read, bytes.substr(16 + length), 2);
  ByteReader::require(!sketch.is_weighted(), "a column has weights");
  ByteReader::require(sketch.capacity() == kCapacity, "a column has the wrong capacity");
  return PackedSketch(std::move(sketch));
}

}  // namespace steinbound::sketch
