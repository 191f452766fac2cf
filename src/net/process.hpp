#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/loop.hpp"

namespace weir::net {

class Descriptor;

// Our end of a pipe that a child reads. One coroutine writes at a time.
class InputPipe {
 public:
  explicit InputPipe(int descriptor);
  ~InputPipe();

  // Waits while the pipe is full. False once either end is closed.
  Task<bool> write(std::string_view bytes);
  // The child sees the end of its input, and a waiting write gives up.
  void close();

 private:
  std::unique_ptr<Descriptor> descriptor_;
};

// Our end of a pipe that a child writes. One coroutine reads at a time; while none does, the child is slowed.
class OutputPipe {
 public:
  static constexpr std::size_t piece_bytes = 16 * 1024;

  explicit OutputPipe(int descriptor);
  ~OutputPipe();

  // The next piece, valid until the next read. It is empty at the end, and absent if the deadline came first.
  Task<std::optional<std::string_view>> read_some(Instant deadline = Instant::max());
  // Makes what is in the pipe now its last bytes, whoever still holds the other end.
  void cut_off();

 private:
  std::unique_ptr<Descriptor> descriptor_;
  std::string buffer_;
  std::optional<std::size_t> bytes_left_;
};

struct ExitStatus {
  int code = 0;    // Meaningful unless a signal ended it.
  int signal = 0;  // Zero for none.

  // "exited with status 3" or "was killed by SIGSEGV".
  [[nodiscard]] std::string describe() const;
};

// A child in a session and process group of its own. The whole group is killed when this object goes, or when
// this program does, even by SIGKILL. It belongs to the current loop, and must outlive the calls made on it.
class Process {
 public:
  struct Options {
    std::vector<std::string> arguments;    // The first is looked up in PATH.
    std::vector<std::string> environment;  // NAME=VALUE; nothing is inherited.
    bool side_input = false;               // Gives the child a second input, as descriptor 3.
  };

  // Throws std::system_error, naming the program. From then on this program ignores SIGPIPE.
  explicit Process(Options options);
  ~Process();

  InputPipe& input();
  InputPipe& side_input();
  OutputPipe& output();
  OutputPipe& errors();

  // Until the child itself has ended; its own children may still run. One coroutine waits at a time.
  Task<ExitStatus> wait();
  // Sends SIGTERM to the group, and SIGKILL to what is left of it after `grace`.
  Task<> terminate(Duration grace);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Whether a Process could start this name or path.
bool can_run(const std::string& program);

}  // namespace weir::net
