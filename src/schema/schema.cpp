#include "schema/schema.hpp"

#include <boost/json.hpp>
#include <valijson/adapters/boost_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "base/problem.hpp"

namespace weir {
namespace {

boost::json::value parse_tree(std::string_view json) {
  boost::json::parse_options options;
  options.max_depth = 1024;
  return boost::json::parse(json, {}, options);
}

}  // namespace

struct Schema::Compiled : valijson::Schema {};

Schema::Schema(std::string_view json) {
  const auto compiled = std::make_shared<Compiled>();
  try {
    const auto tree = parse_tree(json);
    valijson::SchemaParser{}.populateSchema(valijson::adapters::BoostJsonAdapter{tree}, *compiled);
  } catch (const std::exception& error) {
    throw invalid(std::string{"the schema is unusable: "} + error.what());
  }
  compiled_ = compiled;
}

std::optional<std::string> Schema::violation(std::string_view json) const {
  const auto tree = parse_tree(json);
  valijson::ValidationResults results;
  if (valijson::Validator{}.validate(*compiled_, valijson::adapters::BoostJsonAdapter{tree}, &results))
    return std::nullopt;
  valijson::ValidationResults::Error error;
  results.popError(error);
  std::string where;
  for (const std::string& step : error.context) where += step;
  return where + ": " + error.description;
}

}  // namespace weir
