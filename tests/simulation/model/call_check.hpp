#pragma once

#include "model/ledger.hpp"

namespace weir::model {

// Checks all that one MCP tool call is given, across its connections.
class CallCheck {
 public:
  // The job's input has that tag.
  CallCheck(const Ledger& ledger, std::string tag) : ledger_{ledger}, tag_{std::move(tag)} {}

  // Whether a result of weir_wait has the job's outcome.
  static bool has_outcome(std::string_view result);

  void take_log(std::string_view data);
  void take_progress(double progress);
  void check_result(std::string_view result, bool had_all_logs) const;

 private:
  // Null if there is none, or if the store has lost writes, of which a call cannot be told.
  [[nodiscard]] const Job* job() const;

  const Ledger& ledger_;
  std::string tag_;
  std::size_t tails_lost_before_ = ledger_.tails_lost();
  Duration began_at_ = ledger_.now();
  std::size_t logs_had_ = 0;
  std::optional<double> progress_;
};

}  // namespace weir::model
