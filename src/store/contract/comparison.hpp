#pragma once

#include <gtest/gtest.h>

#include "store/contract/engine.hpp"

namespace weir::contract {

// Sends the same random operations to an engine and to the in-memory store, on which the simulated tests
// rely, and compares the answers. Gives the operations up to the first difference, and then the two answers.
std::optional<std::string> first_difference(const EngineKind& kind, std::uint64_t seed);

// Does so for a few seeds, or for those of WEIR_STORE_SEEDS. A real engine instantiates it.
class StoreComparison : public testing::TestWithParam<EngineKind> {};

}  // namespace weir::contract
