#pragma once

#include "store/postgres/pool.hpp"

namespace weir::postgres {

inline constexpr std::int64_t format_version = 1;

// Throws std::runtime_error unless it can name Weir's schema.
void check_schema_name(std::string_view name);
// Throws a Failure unless it is this release's.
void check_format(std::int64_t version);

// Makes the schema and its tables if they are missing, and installs this release's functions. Any number of
// replicas may do so at once.
Task<> prepare_schema(Pool& pool, const PostgresOptions& options);

}  // namespace weir::postgres
