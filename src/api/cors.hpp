#pragma once

#include "config/settings.hpp"
#include "net/http_server.hpp"

namespace weir::api {

bool origin_is_listed(std::string_view origin, const CorsSettings& settings);

// Lets the calling page read the reply, errors included, if its origin is listed; says whether it is.
bool add_cors_headers(net::Exchange& exchange, const CorsSettings& settings);
void allow_any_origin(net::Exchange& exchange);
void answer_preflight(net::Exchange& exchange, bool origin_listed);

}  // namespace weir::api
