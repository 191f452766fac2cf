#include "server/jobs/types.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/log/log.hpp"
#include "platform/runtime/concurrency.hpp"
#include "store/versioned_document.hpp"

namespace weir {
namespace {

constexpr const char* types_collection = "types";
constexpr const char* removals_collection = "removed_types";
constexpr const char* pauses_collection = "paused_types";
constexpr Duration gates_remembered = 1s;
constexpr EnumNames<Types::Removal, 2> removals{{"deleted", "withdrawn"}};
constexpr Duration removal_remembered = std::chrono::days{365};
constexpr std::size_t max_remembered_bytes = 128 * mebibyte;

const JobType* configured_type(const Settings& settings, const std::string& name) {
  const auto found = std::ranges::find(settings.types, name, &JobType::name);
  return found == settings.types.end() ? nullptr : &*found;
}

// Once a type has been declared a second time, it has one of these. It settles which of two declarations at
// once is in force, and the type's own document then follows it.
struct Redeclaration {
  std::string definition;
  TypeHistory history;

  static Task<VersionedDocument> read(Store& store, const std::string& type) {
    return VersionedDocument::read(store, join_key("type", type));
  }
  static Redeclaration decode(std::string_view text) {
    const json::Object fields{text.empty() ? "{}" : text};
    return {std::string{fields.raw("definition").value_or("")},
            {fields.strings("past_schemas").value_or(std::vector<std::string>{}),
             parse_time(fields.string("schema_changed_at").value_or(""))}};
  }
  [[nodiscard]] std::string encode() const {
    return json::Writer{}
        .add("definition", json::Raw{definition})
        .add("past_schemas", history.past_schemas)
        .add("schema_changed_at", history.schema_changed_at)
        .finish();
  }
};

Problem type_exists(std::string_view name) {
  return {412, "type_exists", fmt::format("{} is already declared", name)};
}

}  // namespace

Problem unknown_type(std::string_view name) {
  return {404, "unknown_type",
          fmt::format("there is no job type `{:.128}`; start its worker, or declare it", name)};
}

KnownType::KnownType(JobType type) : JobType{std::move(type)} {
  if (!input_schema.empty() && bridge.empty()) input.emplace(input_schema, "input_schema");
}

Task<TypeRef> Types::find(std::string name) {
  if (const auto settings = settings_.get(); const JobType* type = configured_type(*settings, name)) {
    co_return parsed(name, to_json(*type));
  }
  const auto definition = co_await store_.get_document(types_collection, name, store_.now());
  co_return definition ? parsed(name, *definition) : nullptr;
}

Task<TypeRef> Types::get(std::string name) {
  TypeRef type = co_await find(name);
  if (!type) throw unknown_type(name);
  co_return type;
}

Task<std::vector<TypeRef>> Types::list() {
  std::map<std::string, std::string> definitions;
  for (Document& document : co_await store_.list_documents(types_collection, store_.now())) {
    definitions[document.key] = std::move(document.value);
  }
  const auto settings = settings_.get();
  for (const JobType& type : settings->types) definitions[type.name] = to_json(type);

  std::vector<TypeRef> types;
  types.reserve(definitions.size());
  for (const auto& [name, definition] : definitions) types.push_back(parsed(name, definition));
  co_return types;
}

Task<Declared> Types::declare(const KnownType& type, IfDeclared if_declared) {
  if (if_declared == IfDeclared::refuse && co_await find(type.name)) throw type_exists(type.name);
  refuse_if_configured(type.name);
  std::string definition = to_json(type);
  const auto existing = co_await store_.get_document(types_collection, type.name, store_.now());
  if (existing == definition && if_declared != IfDeclared::refuse) {
    co_await store_.confirm({});
    co_return Declared::stored;
  }

  const CountLimit limit = settings_.get()->limits.types;
  if (!existing && limit &&
      std::ssize(co_await store_.list_documents(types_collection, store_.now())) >= *limit) {
    throw refuse({.limit = "limits.types",
                  .detail = fmt::format("{} job types are already declared", *limit),
                  .hint = "Delete a type that is no longer used."});
  }
  Declared outcome = Declared::stored;
  if (if_declared == IfDeclared::replace) {
    co_await (co_await Redeclaration::read(store_, type.name)).erase();
    co_await store_.put_document(types_collection, {type.name, std::move(definition)}, store_.now());
  } else if (existing || !co_await store_.add_document(types_collection, type.name, std::move(definition))) {
    if (if_declared == IfDeclared::refuse) throw type_exists(type.name);
    outcome = co_await replace_unless_newer(type);
  }
  if (outcome != Declared::superseded) co_await tell_of_change();
  co_return outcome;
}

Task<Declared> Types::replace_unless_newer(const KnownType& type) {
  std::optional<Declared> outcome;
  for (;;) {
    VersionedDocument stored = co_await Redeclaration::read(store_, type.name);
    Redeclaration latest = Redeclaration::decode(stored.text());
    const auto in_force = co_await store_.get_document(types_collection, type.name, store_.now());
    if (!latest.definition.empty() && in_force != latest.definition) {
      co_await store_.put_document(types_collection, {type.name, latest.definition}, store_.now());
      continue;  // Another may have come since.
    }
    if (outcome) co_return *outcome;
    outcome = in_force ? latest.history.declare(parse_job_type(type.name, *in_force), type, store_.now())
                       : Declared::stored;
    latest.definition = to_json(type);
    if (outcome != Declared::superseded && !co_await stored.replace(latest.encode())) outcome.reset();
  }
}

Task<std::optional<Time>> Types::schema_changed_at(std::string name) {
  const VersionedDocument stored = co_await Redeclaration::read(store_, name);
  co_return Redeclaration::decode(stored.text()).history.schema_changed_at;
}

Task<> Types::set_paused(std::string name, bool paused) {
  if (paused) {
    co_await store_.put_document(pauses_collection, {std::move(name), "paused"}, store_.now());
  } else {
    co_await store_.erase_document(pauses_collection, std::move(name));
  }
  co_await tell_of_change();
}

Task<bool> Types::is_paused(std::string name) {
  co_return (co_await store_.get_document(pauses_collection, std::move(name), store_.now())).has_value();
}

Task<Types::Gate> Types::gate(std::string name) {
  std::unique_lock lock{mutex_};
  if (steady_now() - gates_since_ > gates_remembered) {
    gates_.clear();
    gates_since_ = steady_now();
  }
  if (const auto found = gates_.find(name); found != gates_.end()) co_return found->second;
  const std::uint64_t forgotten = gates_forgotten_;
  lock.unlock();

  const TypeRef type = co_await find(name);
  const Gate gate{type ? type->flow : FlowLimits{}, co_await is_paused(name)};
  lock.lock();
  if (forgotten == gates_forgotten_) gates_[name] = gate;
  co_return gate;
}

void Types::forget_gates() {
  const std::scoped_lock lock{mutex_};
  gates_.clear();
  ++gates_forgotten_;
}

Task<> Types::tell_of_change() {
  forget_gates();
  return store_.broadcast(std::string{changed_message});
}

Task<> Types::remove(std::string name, Removal why) {
  refuse_if_configured(name);
  if (!co_await find(name)) throw unknown_type(name);
  // First, so that no worker finds the type missing for no reason, and declares it again.
  const Time now = store_.now();
  co_await store_.put_document(removals_collection,
                               {name, std::string{removals[why]}, now + removal_remembered}, now);
  co_await (co_await Redeclaration::read(store_, name)).erase();
  co_await store_.erase_document(types_collection, name);
  co_await store_.erase_document(pauses_collection, name);
  co_await tell_of_change();
}

Task<bool> Types::is_withdrawn(std::string name) {
  co_return co_await last_removal(name) == Removal::withdrawn && !co_await find(name);
}

Task<std::vector<std::string>> Types::undeclared(std::vector<std::string> names) {
  std::vector<Task<TypeRef>> lookups;
  lookups.reserve(names.size());
  for (const std::string& name : names) lookups.push_back(find(name));
  const std::vector<TypeRef> found = co_await all(std::move(lookups));
  std::vector<std::string> missing;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (!found[index] && !co_await last_removal(names[index])) missing.push_back(names[index]);
  }
  co_return missing;
}

Task<std::optional<Types::Removal>> Types::last_removal(std::string name) {
  const auto why = co_await store_.get_document(removals_collection, std::move(name), store_.now());
  co_return removals.find(why.value_or(""));
}

TypeRef Types::parsed(const std::string& name, const std::string& definition) {
  std::unique_lock lock{mutex_};
  if (const auto found = remembered_.find(name);
      found != remembered_.end() && found->second.definition == definition) {
    return found->second.type;
  }
  // Other loops need not wait while a large schema is compiled.
  lock.unlock();
  auto type = std::make_shared<const KnownType>(parse_job_type(name, definition));
  if (type->input && type->input->fault()) {
    log::warn("a part of a stored type's schema is not enforced",
              json::Writer{}.add("type", name).add("cause", type->input->fault()));
  }
  const std::size_t bytes = 2 * definition.size() + (type->input ? type->input->bytes() : 0);

  lock.lock();
  remembered_bytes_ += bytes - std::exchange(remembered_[name], {definition, type, bytes}).bytes;
  if (remembered_bytes_ > max_remembered_bytes) {
    std::erase_if(remembered_, [&](const auto& each) { return each.first != name; });
    remembered_bytes_ = bytes;
  }
  return type;
}

void Types::refuse_if_configured(const std::string& name) const {
  if (configured_type(*settings_.get(), name) == nullptr) return;
  throw Problem{409, "type_in_settings", fmt::format("the settings file declares {}; change it there", name)};
}

}  // namespace weir
