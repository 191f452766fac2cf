#pragma once

#include <stdexcept>
#include <string>

namespace weir::net {

// No whole reply came. what() is a sentence for a person, naming the server and the cause.
struct NetworkError : std::runtime_error {
  enum class Kind {
    unreachable,  // No connection was made, so the request was not sent.
    timed_out,
    broken,  // The connection failed, was closed, or did not speak HTTP.
    too_large,
  };

  NetworkError(Kind kind, const std::string& what) : std::runtime_error{what}, kind{kind} {}

  Kind kind;
};

}  // namespace weir::net
