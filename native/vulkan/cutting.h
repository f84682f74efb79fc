// Cuts a launch into pieces that each fit a batch.
#pragma once

#include "vulkan/batches.h"

namespace grilly::vulkan {

// How far a launch has come, and what was decided before its first piece.
struct Cutting {
    uint64_t done = 0;  // of each stripe
    uint64_t stripe_length = 0;
    double seconds = 0;     // of the whole launch, unless it is timed
    bool is_timed = false;  // each piece runs alone, and its time decides the size of the next
};

// What is to be encoded next.
struct Step {
    Room room;
    Piece piece;   // of a launch
    Cutting rest;  // after that
};

// `cutting` is nothing for the first piece.
Step next_piece(const Rates& rates, const Launch& launch, const std::optional<Cutting>& cutting);

}  // namespace grilly::vulkan
