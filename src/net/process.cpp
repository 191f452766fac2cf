#include "net/process.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.hpp"
#include "net/unique_fd.hpp"

namespace weir::net {

// Owns a descriptor, and waits for it on the current loop.
class Descriptor {
  using Stream = boost::asio::posix::stream_descriptor;

 public:
  explicit Descriptor(int number) : stream_{Loop::current().context(), number} { stream_.non_blocking(true); }

  [[nodiscard]] int number() { return stream_.native_handle(); }
  void close() { stream_.close(); }
  void end_wait() { stream_.cancel(); }

  // Both always give the loop a turn, so that a flood cannot starve its other work. They may wake early.
  Task<bool> readable(Instant deadline = Instant::max()) { return ready(Stream::wait_read, deadline); }
  Task<bool> writable() { return ready(Stream::wait_write, Instant::max()); }

 private:
  Task<bool> ready(Stream::wait_type direction, Instant deadline) {
    const auto signal = std::make_shared<Signal>();
    stream_.async_wait(direction, [signal](boost::system::error_code) { signal->notify(); });
    if (co_await signal->wait_until(deadline)) co_return true;
    end_wait();
    co_return false;
  }

  Stream stream_;
};

namespace {

int checked_call(long result, const char* what) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), what};
  return static_cast<int>(result);
}

struct PipeEnds {
  PipeEnds() {
    std::array<int, 2> ends{};
    checked_call(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
    read = UniqueFd{ends[0]};
    write = UniqueFd{ends[1]};
  }

  UniqueFd read, write;
};

// When one end of a pipe closes, Linux signals the owner of the other, with a signal of our choice. We hold
// both ends, so however we end, the group gets SIGKILL. PR_SET_PDEATHSIG would spare the child's children.
void kill_group_on_close(const PipeEnds& lifeline, pid_t group) {
  for (const int end : {lifeline.read.get(), lifeline.write.get()}) {
    checked_call(::fcntl(end, F_SETOWN, -group), "F_SETOWN");
    checked_call(::fcntl(end, F_SETSIG, SIGKILL), "F_SETSIG");
    checked_call(::fcntl(end, F_SETFL, O_ASYNC), "O_ASYNC");
  }
}

std::vector<char*> c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The child gets `descriptors` as 0, 1, 2… and no others, and every signal at its default.
pid_t spawn_in_session(Process::Options& options, const std::vector<int>& descriptors) {
  const std::vector<char*> arguments = c_strings(options.arguments);
  const std::vector<char*> environment = c_strings(options.environment);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  int next = 0;
  for (const int descriptor : descriptors) posix_spawn_file_actions_adddup2(&files, descriptor, next++);
  posix_spawn_file_actions_addclosefrom_np(&files, next);

  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0], &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::system_error{error, std::generic_category(), "cannot start " + options.arguments.front()};
  }
  return pid;
}

bool is_program(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

InputPipe::InputPipe(int descriptor) : descriptor_{std::make_unique<Descriptor>(descriptor)} {}
InputPipe::~InputPipe() = default;

Task<bool> InputPipe::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = ::write(descriptor_->number(), bytes.data(), bytes.size());
    if (size < 0 && errno != EAGAIN) co_return false;
    if (size > 0) bytes.remove_prefix(static_cast<std::size_t>(size));
    if (!bytes.empty()) co_await descriptor_->writable();
  }
  co_return true;
}

void InputPipe::close() { descriptor_->close(); }

OutputPipe::OutputPipe(int descriptor)
    : descriptor_{std::make_unique<Descriptor>(descriptor)}, buffer_(piece_bytes, '\0') {}
OutputPipe::~OutputPipe() = default;

Task<std::optional<std::string_view>> OutputPipe::read_some(Instant deadline) {
  while (true) {
    const bool in_time = bytes_left_ || co_await descriptor_->readable(deadline);
    const std::size_t wanted = std::min(piece_bytes, bytes_left_.value_or(piece_bytes));
    const ssize_t result = ::read(descriptor_->number(), buffer_.data(), wanted);
    if (result < 0 && errno == EAGAIN && !bytes_left_) {
      if (in_time) continue;
      co_return std::nullopt;
    }
    const auto size = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
    if (bytes_left_) *bytes_left_ -= size;
    co_return std::string_view{buffer_.data(), size};
  }
}

void OutputPipe::cut_off() {
  int waiting = 0;
  ::ioctl(descriptor_->number(), FIONREAD, &waiting);
  bytes_left_ = static_cast<std::size_t>(waiting);
  descriptor_->end_wait();
}

std::string ExitStatus::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = ::sigabbrev_np(signal);
  return name ? fmt::format("was killed by SIG{}", name) : fmt::format("was killed by signal {}", signal);
}

struct Process::State {
  ~State() {
    if (pid == 0 || exit) return;
    ::kill(-pid, SIGKILL);
    ::waitpid(pid, nullptr, 0);
  }

  // Orphans of the group are ours to collect too, when this program is a container's first process.
  void collect() {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-pid, &status, WNOHANG)) > 0;) {
      if (ended != pid) continue;
      exit = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                 : ExitStatus{.code = WEXITSTATUS(status)};
    }
  }

  // False once the group is empty. Its number may then be given out again, so it is never used again.
  bool signal_group(int number) {
    collect();
    group_gone = group_gone || ::kill(-pid, number) != 0;
    return !group_gone;
  }

  pid_t pid = 0;
  std::optional<ExitStatus> exit;
  bool group_gone = false;
  PipeEnds lifeline;
  std::optional<Descriptor> exit_notice;
  std::optional<InputPipe> input, side_input;
  std::optional<OutputPipe> output, errors;
};

Process::Process(Options options) : state_{std::make_unique<State>()} {
  std::signal(SIGPIPE, SIG_IGN);  // A child need not read its input.
  std::signal(SIGCHLD, SIG_DFL);  // Were it inherited as ignored, exit statuses would be thrown away.

  PipeEnds input, output, errors, side;
  std::vector<int> descriptors{input.read.get(), output.write.get(), errors.write.get()};
  if (options.side_input) descriptors.push_back(side.read.get());
  state_->pid = spawn_in_session(options, descriptors);
  kill_group_on_close(state_->lifeline, state_->pid);

  state_->exit_notice.emplace(checked_call(::syscall(SYS_pidfd_open, state_->pid, 0), "pidfd_open"));
  state_->input.emplace(input.write.release());
  state_->output.emplace(output.read.release());
  state_->errors.emplace(errors.read.release());
  if (options.side_input) state_->side_input.emplace(side.write.release());
}

Process::~Process() = default;

InputPipe& Process::input() { return *state_->input; }
InputPipe& Process::side_input() { return state_->side_input.value(); }
OutputPipe& Process::output() { return *state_->output; }
OutputPipe& Process::errors() { return *state_->errors; }

Task<ExitStatus> Process::wait() {
  while (!state_->exit) {
    co_await state_->exit_notice->readable();
    state_->collect();
  }
  co_return *state_->exit;
}

Task<> Process::terminate(Duration grace) {
  if (!state_->signal_group(SIGTERM)) co_return;
  state_->signal_group(SIGCONT);
  // Nothing announces that a process group has emptied.
  const Instant deadline = steady_now() + grace;
  while (steady_now() < deadline && state_->signal_group(0)) co_await sleep_for(20ms);
  state_->signal_group(SIGKILL);
}

bool can_run(const std::string& program) {
  if (program.find('/') != std::string::npos) return is_program(program);
  const char* path = std::getenv("PATH");
  for (std::string_view folders = path ? path : "/bin:/usr/bin"; !folders.empty();) {
    if (is_program(std::filesystem::path{take_until(folders, ':')} / program)) return true;
  }
  return false;
}

}  // namespace weir::net
