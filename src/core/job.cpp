#include "core/job.hpp"

#include <algorithm>

namespace weir {

bool Job::has_answers() const {
  return std::ranges::any_of(questions, [](const Question& question) { return question.answer.has_value(); });
}

}  // namespace weir
