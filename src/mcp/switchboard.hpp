#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "net/loop.hpp"

namespace weir::mcp {

// Brings the store's broadcasts to the requests of one loop that wait for them.
class Switchboard {
 public:
  // Listens for some messages for as long as it lives. Repeats of one that is not yet taken count as one.
  class Line {
   public:
    Line(Switchboard& board, Signal& signal, const std::vector<std::string>& messages)
        : board_{board}, signal_{signal} {
      for (const std::string& message : messages) plugs_.push_back(board_.lines_.emplace(message, this));
    }
    Line(const Line&) = delete;
    ~Line() {
      for (const auto plug : plugs_) board_.lines_.erase(plug);
    }

    [[nodiscard]] bool rang() const { return !heard_.empty(); }
    std::set<std::string> take() { return std::exchange(heard_, {}); }

   private:
    friend class Switchboard;
    Switchboard& board_;
    Signal& signal_;
    std::vector<std::multimap<std::string, Line*>::iterator> plugs_;
    std::set<std::string> heard_;
  };

  void ring(const std::string& message) {
    for (auto [plug, end] = lines_.equal_range(message); plug != end; ++plug) {
      plug->second->heard_.insert(message);
      plug->second->signal_.notify();
    }
  }

 private:
  std::multimap<std::string, Line*> lines_;
};

}  // namespace weir::mcp
