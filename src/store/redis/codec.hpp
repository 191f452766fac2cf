#pragma once

#include "store/redis/resp.hpp"
#include "store/store.hpp"

// Between the store's types and the text that Redis and the scripts keep.
namespace weir::redis {

// As numbers.lua takes them.
std::string encode_adjustments(std::span<const Adjustment> adjustments);

// As log.lua takes it.
void add_entry(Command& command, const Entry& entry);
// Three words: the count of an entry that is not final, and A and B of its stored text, "<last>A<epoch>B".
void add_entry_around_epoch(Command& command, const JobId& job, const Entry& entry);
Cursor decode_cursor(std::string_view text);
Change decode_change(const User& user, std::string_view message);
// An entry as log.lua packs it.
std::string encode_entry(const Entry& entry);
Entry decode_entry(std::string_view packed);
// From a user's head, floor and epochs.
LogBounds decode_bounds(const Reply& fields);
Page decode_page(const Reply& reply);

// An index's members sort as text: its name, a zero byte, then the entry.
std::string index_prefix(std::string_view index_name);
std::string encode_mark(const IndexEntry& mark);
void add_index_member(Command& command, const IndexKey& key);
Command index_members(std::span<const IndexKey> keys);
IndexEntry decode_mark(std::string_view text);
Command scan_index(const std::string& key, const Scan& scan);

// A field of a hash as the `expiring` set lists it; see field.lua.
std::string expiring_member(std::string_view key, std::string_view field);
std::string chunk_field(const Blob& blob, std::size_t index);

// A document's value is stored behind the time at which it expires.
std::string encode_document(const Document& document);
// Nothing if it has expired.
std::optional<Document> decode_document(std::string key, std::string_view stored, Time now);
// From a whole hash, ordered by key.
std::vector<Document> decode_documents(const Reply& hash, Time now);

}  // namespace weir::redis
