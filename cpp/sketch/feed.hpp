// From users' arrays to sketches: conversion, the rules for values and weights, and threads.
#pragma once

#include <optional>
#include <span>

#include "base/values.hpp"
#include "sketch/draft.hpp"

namespace steinbound::sketch {

struct Chunk {
  Values values;
  std::optional<Values> weights;  // of the same size
  bool omit_nan = false;
};

// The position of the first value or weight that is refused, if any.
using Fault = std::optional<std::size_t>;

// Adds all of the chunk, or none of it.
Fault feed_whole(Sketch& sketch, const Chunk& chunk);

// Shares the chunk among the drafts, each on its own thread. After a fault, discard them.
Fault feed_drafts(std::span<Draft> drafts, const Chunk& chunk);

}  // namespace steinbound::sketch
