// The one way in which the core declines users' values.
#pragma once

#include <cstddef>
#include <exception>

namespace steinbound {

enum class Reason {
  unknown,  // a fast pass failed, and did not stop to ask why
  missing,  // NaN or null
  inexact,  // an integer that float64 would round
  outside,  // of its column's rule
};

// A fast pass throws a bare Refusal, so that hot loops pay nothing. `screen` then finds the row,
// the column and the reason. Where it finds no fault, a sum has overflowed.
struct Refusal : std::exception {
  std::size_t row = 0;
  std::size_t column = 0;
  Reason reason = Reason::unknown;

  Refusal() = default;
  Refusal(std::size_t at, std::size_t in, Reason why) : row(at), column(in), reason(why) {}
  const char* what() const noexcept override { return "the core cannot take these values"; }
};

}  // namespace steinbound
