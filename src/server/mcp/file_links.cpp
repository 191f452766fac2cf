#include "server/mcp/file_links.hpp"

#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "platform/base/utf8.hpp"
#include "server/files/downloads.hpp"
#include "server/mcp/results.hpp"
#include "server/rest/routes.hpp"

namespace weir::mcp {
namespace {

// The reply is built whole.
constexpr std::size_t max_read_file_bytes = 4 * mebibyte;

std::string link_to_file(const Request& request, const Job& job, const JobFile& file) {
  return rest::file_url(request.endpoint.services.signer, request.peer.base_url, job.id, file.name);
}

std::string link_block(const Request& request, const Job& job, const JobFile& file) {
  const std::string uri = link_to_file(request, job, file);
  if (request.revision < Revision::june_2025)
    return text_block(fmt::format("The file {} ({} bytes) is at {}", json::quote(file.name), file.size, uri));
  return json::Writer{}
      .add("type", "resource_link")
      .add("uri", uri)
      .add("name", file.name)
      .add("mimeType", file.media_type)
      .add("size", file.size)
      .finish();
}

Task<std::string> read_whole_file(Files& files, const JobId& job, const JobFile& file) try {
  const auto permit = files.transfers.enter(files.jobs.settings.get()->limits.file_transfers);
  const auto source = co_await open_file(files, job, file, {0, file.size});
  std::string bytes;
  for (std::string_view piece; !(piece = co_await source->next()).empty();) bytes += piece;
  co_return bytes;
} catch (const std::runtime_error& error) {
  throw FileStoreError{error.what()};
}

}  // namespace

std::string with_file_links(std::string result, const Request& request, const Job& job) {
  if (job.files.empty()) return result;
  const auto own = json::elements_of(member_at(result, {"content"}));
  std::vector<std::string> blocks{own.begin(), own.end()};
  for (const JobFile& file : job.files) blocks.push_back(link_block(request, job, file));
  return with_member(result, {"content"}, json::array(blocks));
}

Task<std::optional<json::Writer>> read_linked_file(const Request& request, const std::string& uri) {
  const std::string prefix = request.peer.base_url + "/v1/results/";
  if (!uri.starts_with(prefix)) co_return std::nullopt;
  std::string_view rest = std::string_view{uri}.substr(prefix.size());
  const auto job = co_await request.jobs.records.find(JobId{take_until(rest, '/')});
  if (!job || job->user != request.user()) co_return std::nullopt;
  const auto file = std::ranges::find_if(
      job->files, [&](const JobFile& each) { return link_to_file(request, *job, each) == uri; });
  if (file == job->files.end()) co_return std::nullopt;
  if (file->size > max_read_file_bytes) {
    throw invalid(fmt::format("the file is larger than {} bytes; download it from its URI over HTTP",
                              max_read_file_bytes));
  }

  const std::string bytes = co_await read_whole_file(request.endpoint.services.files, job->id, *file);
  json::Writer contents;
  contents.add("uri", uri).add("mimeType", file->media_type);
  const bool is_text =
      file->media_type.starts_with("text/") || file->media_type.starts_with("application/json");
  co_return is_text&& is_utf8(bytes) ? contents.add("text", bytes) : contents.add("blob", to_base64(bytes));
}

}  // namespace weir::mcp
