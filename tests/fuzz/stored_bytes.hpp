#pragma once

#include <string_view>

// Targets for what Weir reads back from a store. Damaged bytes may make a decoder throw anything, but what it
// accepts must survive being stored again.
namespace weir::fuzz {

// A line with a job's description, and then its state. Also as a job of format 1, and as a job's numbers.
void job_record(std::string_view input);
// As a schedule's state, and as a replica's heartbeat.
void documents(std::string_view input);
void operation(std::string_view input);
void postgres_bytes(std::string_view input);
void redis_bytes(std::string_view input);
// As JSON, whose lists and strings stand for those of a reply.
void redis_reply(std::string_view input);
void sqlite_journal(std::string_view input);
void sqlite_journal_file(std::string_view input);

}  // namespace weir::fuzz
