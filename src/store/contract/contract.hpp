#pragma once

#include <gtest/gtest.h>

#include "store/contract/harness.hpp"

namespace weir::contract {

// What every engine must do. An engine's tests link weir_store_contract and say, in this namespace:
//   INSTANTIATE_TEST_SUITE_P(Mine, StoreContract, testing::Values(EngineKind{"Mine", start_mine}),
//                            testing::PrintToStringParamName());
class StoreContract : public testing::TestWithParam<EngineKind>, public Harness {
 protected:
  void SetUp() override { start(GetParam().start()); }
};

using Texts = std::vector<std::string>;
using Ids = std::vector<JobId>;

}  // namespace weir::contract
