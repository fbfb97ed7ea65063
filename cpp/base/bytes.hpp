// The fields of a saved object: little-endian 64-bit words. docs/formats draws the layouts.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace steinbound {

class ByteWriter {
 public:
  void integer(std::uint64_t word) {
    for (int shift = 0; shift < 64; shift += 8) bytes_.push_back(static_cast<char>(word >> shift));
  }
  void real(double x) { integer(std::bit_cast<std::uint64_t>(x)); }
  // A count, then that many numbers.
  void reals(std::span<const double> xs) {
    integer(xs.size());
    for (double x : xs) real(x);
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Trusts nothing that it reads: every fault is a std::invalid_argument that names the field.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  static void require(bool holds, const std::string& fault) {
    if (!holds) throw std::invalid_argument("the saved state is damaged: " + fault);
  }

  std::uint64_t integer(const char* field, std::uint64_t most = UINT64_MAX) {
    if (rest_.size() < 8) require(false, std::string("it ends before its ") + field);
    std::uint64_t word = 0;
    for (int i = 0; i < 8; ++i)
      word |= std::uint64_t{static_cast<unsigned char>(rest_[i])} << 8 * i;
    rest_.remove_prefix(8);
    if (word > most) {
      require(false, std::string("its ") + field + " is " + std::to_string(word) +
                         ", but at most " + std::to_string(most) + " is allowed");
    }
    return word;
  }

  double real(const char* field) { return std::bit_cast<double>(integer(field)); }

  double finite(const char* field) {
    const double x = real(field);
    if (x - x != 0) require(false, std::string("its ") + field + " is not finite");
    return x;
  }

  // A count of at most `most`, then that many finite numbers.
  std::vector<double> finites(const char* field, std::size_t most) {
    std::vector<double> xs(integer(field, most));
    for (double& x : xs) x = finite(field);
    return xs;
  }

  void finish() const {
    require(rest_.empty(), std::to_string(rest_.size()) + " bytes follow its last field");
  }

 private:
  std::string_view rest_;
};

}  // namespace steinbound
