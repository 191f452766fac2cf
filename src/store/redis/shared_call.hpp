#pragma once

#include "store/redis/router.hpp"

namespace weir::redis {

// One caller's part in a run of a script that answers with a list, which has an array's worth of items for
// each.
template <typename Answer>
struct SharedCall {
  const ScriptCall& call;
  remote::Backlog::Ticket ticket;
  Signal done;
  Answer answer;
  std::exception_ptr error;

  // Once it is done.
  Answer take_answer() {
    if (error) std::rethrow_exception(error);
    ticket.succeeded();
    return std::move(answer);
  }
};

// Gives each SharedCall its answer to the request, or all of them the error.
template <typename Call>
Task<> answer_calls(Router& router, Request request, std::vector<Call*> calls) {
  try {
    Reply answers = co_await router.call_since(calls.front()->ticket.issued(), std::move(request));
    for (std::size_t taken = 0; Call * call : calls) {
      for (Reply& item : call->answer) item = std::move(answers[taken++]);
    }
  } catch (...) {
    for (Call* call : calls) call->error = std::current_exception();
  }
  for (Call* call : calls) call->done.notify();
}

}  // namespace weir::redis
