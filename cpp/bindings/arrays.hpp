// Handing the results of the core to NumPy without a copy.
#pragma once

#include <memory>
#include <vector>

#include "bindings/area.hpp"

namespace steinbound::bindings {

// An array that takes over a vector. A struct of several doubles becomes a row.
template <class Row>
Doubles array_of(std::vector<Row> rows) {
  std::vector<py::ssize_t> shape{std::ssize(rows)};
  if (sizeof(Row) > sizeof(double)) shape.push_back(sizeof(Row) / sizeof(double));
  auto held = std::make_unique<std::vector<Row>>(std::move(rows));
  const py::capsule owner(held.get(), [](void* p) { delete static_cast<std::vector<Row>*>(p); });
  return Doubles(shape, reinterpret_cast<const double*>(held.release()->data()), owner);
}

}  // namespace steinbound::bindings
