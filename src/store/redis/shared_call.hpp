#pragma once

#include "store/redis/router.hpp"

namespace weir::redis {

// One caller's part in a run of a script that answers with a list, which has an item for each.
struct SharedCall {
  const ScriptCall& call;
  remote::Backlog::Ticket ticket;
  Signal done;
  Reply answer;
  std::exception_ptr error;

  // Once it is done.
  Reply take_answer() {
    if (error) std::rethrow_exception(error);
    ticket.succeeded();
    return std::move(answer);
  }
};

// Gives each call its answer to the request, or all of them the error.
template <std::derived_from<SharedCall> Call>
Task<> answer_calls(Router& router, Request request, std::vector<Call*> calls) {
  try {
    Reply answers = co_await router.call_since(calls.front()->ticket.issued(), std::move(request));
    for (std::size_t index = 0; index < calls.size(); ++index)
      calls[index]->answer = std::move(answers[index]);
  } catch (...) {
    for (Call* call : calls) call->error = std::current_exception();
  }
  for (Call* call : calls) call->done.notify();
}

}  // namespace weir::redis
