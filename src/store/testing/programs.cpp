#include "store/testing/programs.hpp"

#include <csignal>
#include <fstream>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "platform/runtime/world.hpp"

namespace weir::store_testing {

pid_t launch(std::vector<std::string> words, const std::string& output) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error{errno, std::system_category(), "fork"};
  if (child > 0) return child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int file = open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

std::string contents(const std::string& path) {
  std::ifstream file{path};
  return {std::istreambuf_iterator<char>{file}, {}};
}

void eventually(std::string_view what, const std::function<bool()>& condition) {
  std::string last_error;
  for (const Instant deadline = steady_now() + patience; steady_now() < deadline;) {
    try {
      if (condition()) return;
    } catch (const std::exception& error) {
      last_error = error.what();
    }
    std::this_thread::sleep_for(20ms);
  }
  throw std::runtime_error{fmt::format("gave up waiting until {}. {}", what, last_error)};
}

// From below the range that the kernel hands out, so that no other socket gets it while its server is down.
std::uint16_t free_port() {
  for (;;) {
    const auto port = static_cast<std::uint16_t>(10'000 + random_id() % 20'000);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (probe < 0) throw std::system_error{errno, std::system_category(), "socket"};
    const bool is_free = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (is_free) return port;
  }
}

TempFolder::TempFolder()
    : path_{std::filesystem::temp_directory_path() / ("weir-store-" + random_token(12))} {
  std::filesystem::create_directory(path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace weir::store_testing
