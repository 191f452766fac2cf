#include "bridge/message.hpp"

#include <algorithm>

namespace weir::bridge {
namespace {

Message read_message(std::string_view text) {
  const json::Object fields{text, "the message"};
  const auto part = [&](std::string_view name) { return json::one_line(fields.raw(name).value_or("")); };
  Message message{part("id"), fields.string("method").value_or(""), part("params"), part("result"),
                  part("error")};
  if (fields.raw("jsonrpc") != R"("2.0")") throw fields.wrong("jsonrpc", R"("2.0")");
  if (message.is_reply() && !message.result.starts_with('{') && !message.error.starts_with('{')) {
    throw invalid("the message has no method, result or error");
  }
  return message;
}

}  // namespace

std::vector<Message> Message::parse(std::string_view text) {
  text = trim(without_bom(text));
  std::vector<Message> messages;
  for (const auto each : text.starts_with('[') ? json::elements(text, "the batch") : std::vector{text}) {
    messages.push_back(read_message(each));
  }
  return messages;
}

Message Message::failure(std::string id, int code, std::string_view text, Loss loss) {
  return {.id = std::move(id),
          .error = json::Writer{}.add("code", code).add("message", text).finish(),
          .loss = loss};
}

std::string Message::error_text() const { return text_at(error, {"message"}); }

std::string Message::text() const {
  return json::Writer{}
      .add("jsonrpc", "2.0")
      .add_if("id", json::Raw{id})
      .add_if("method", method)
      .add_if("params", json::Raw{params})
      .add_if("result", json::Raw{result})
      .add_if("error", json::Raw{error})
      .finish();
}

std::string text_at(std::string_view value, std::initializer_list<std::string_view> path) {
  const std::string_view found = member_at(value, path);
  return found.starts_with('"') ? json::unquote(found) : "";
}

std::vector<json::Object::Member> members_of(std::string_view value) {
  return value.starts_with('{') ? json::Object{value}.members() : std::vector<json::Object::Member>{};
}

std::vector<std::string_view> elements_of(std::string_view value) {
  return value.starts_with('[') ? json::elements(value, "a list") : std::vector<std::string_view>{};
}

std::string edited(std::string_view object, std::initializer_list<json::Object::Member> changes) {
  json::Writer out;
  for (const auto& [name, value] : members_of(object)) {
    if (std::ranges::find(changes, name, &json::Object::Member::name) == changes.end()) {
      out.add(name, json::Raw{value});
    }
  }
  for (const auto& [name, value] : changes) out.add_if(name, json::Raw{value});
  return out.finish();
}

}  // namespace weir::bridge
