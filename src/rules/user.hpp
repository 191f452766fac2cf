#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

// Joins the parts of a key. No name holds a control character, so keys cannot collide.
inline constexpr char key_separator = '\x1f';

std::string join_key(std::string_view first, const auto&... rest) {
  std::string key;
  key.reserve(first.size() + (... + (1 + std::string_view{rest}.size())));
  key += first;
  (((key += key_separator) += rest), ...);
  return key;
}

// Whether `text` can name a user, tenant, session or the like: at most 256 bytes of UTF-8, with no control
// character.
bool is_name(std::string_view text);
// Throws unless it can. `field` is for the error.
void check_name(std::string_view field, std::string_view text);

struct User {
  std::string tenant;  // Empty for none.
  std::string name;

  [[nodiscard]] std::string key() const { return join_key(tenant, name); }
  static User from_key(std::string_view key);
  // The tenant, or the user where there is none. All that an owner has lies in one partition.
  [[nodiscard]] std::string owner() const { return tenant.empty() ? key() : tenant; }

  [[nodiscard]] std::size_t hash() const {
    return std::hash<std::string>{}(tenant) * 31 + std::hash<std::string>{}(name);
  }

  auto operator<=>(const User&) const = default;
};

struct UserHash {
  std::size_t operator()(const User& user) const noexcept { return user.hash(); }
};

// Part of the stored format: job ids name their partition.
inline constexpr std::size_t partition_count = 32;
std::size_t partition_of(const User& user);

using JobId = std::string;
inline constexpr std::size_t job_id_letters = 20, job_id_bytes = 26;
// `letters` are that many, and random.
JobId make_job_id(const User& user, std::string_view letters);
// Nothing if the text cannot be a job's id.
std::optional<std::size_t> partition_of_job(std::string_view id);

}  // namespace weir
