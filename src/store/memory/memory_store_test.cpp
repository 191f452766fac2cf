#include "store/contract/contract.hpp"
#include "store/contract/memory_engine.hpp"

namespace weir::contract {
namespace {

INSTANTIATE_TEST_SUITE_P(Memory, StoreContract,
                         testing::Values(EngineKind{"Memory",
                                                    [] { return std::make_unique<MemoryEngine>(); }}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace weir::contract
