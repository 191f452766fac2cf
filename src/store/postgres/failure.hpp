#pragma once

#include "store/store.hpp"

namespace weir::postgres {

// Why PostgreSQL could not do something. To a caller it is a 503.
struct Failure : Problem {
  enum class Kind {
    passing,
    lasting,  // Only an operator can mend it: wrong credentials, a newer format. At the start it stops Weir.
    silent,
    full,
    locked,
    read_only,
  };

  explicit Failure(std::string_view cause, Kind kind = Kind::passing);
  static Failure of_statement(std::string_view sqlstate, std::string_view message);
  // libpq gives no code for these.
  static Failure of_connecting(std::string_view message);

  Kind kind;
};

}  // namespace weir::postgres
