#include "store/postgres/rows.hpp"

#include <boost/endian/conversion.hpp>
#include <libpq-fe.h>

#include "store/postgres/failure.hpp"

namespace weir::postgres {

bool Row::is_null(int column) const { return PQgetisnull(result_, row_, column) != 0; }

std::string_view Row::view(int column) const {
  return {PQgetvalue(result_, row_, column), static_cast<std::size_t>(PQgetlength(result_, row_, column))};
}

std::int64_t Row::number(int column) const {
  const std::string_view bytes = view(column);
  return bytes.empty() ? 0
                       : boost::endian::load_big_s64(reinterpret_cast<const unsigned char*>(bytes.data()));
}

Rows::Rows(pg_result* result) : result_{result, PQclear} {}

int Rows::size() const { return PQntuples(result_.get()); }

bool Rows::has_failed() const {
  const ExecStatusType status = PQresultStatus(result_.get());
  return status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK;
}

void Rows::check() const {
  if (!has_failed()) return;
  const char* code = PQresultErrorField(result_.get(), PG_DIAG_SQLSTATE);
  const char* message = PQresultErrorField(result_.get(), PG_DIAG_MESSAGE_PRIMARY);
  throw Failure::of_statement(code != nullptr ? code : "",
                              message != nullptr ? message : PQresultErrorMessage(result_.get()));
}

}  // namespace weir::postgres
