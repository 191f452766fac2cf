#include "store/contract/contract.hpp"

#include "store/contract/comparison.hpp"
#include "store/postgres/test_engine.hpp"

namespace weir::contract {

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract,
                         testing::Values(EngineKind{"Single",
                                                    [] { return std::make_unique<postgres::TestEngine>(); }}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Postgres, StoreComparison,
                         testing::Values(EngineKind{"Single",
                                                    [] { return std::make_unique<postgres::TestEngine>(); }}),
                         testing::PrintToStringParamName());

}  // namespace weir::contract
