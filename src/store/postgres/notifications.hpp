#pragma once

#include "platform/runtime/background.hpp"
#include "store/postgres/reader.hpp"

namespace weir::postgres {

// Tells the other replicas when to read the feed, so that they need not wait for their next look. A
// notification holds only its sender's number. Each replica sends one a second, so it can tell whether it
// hears any, and whether there is anybody to tell.
class Notifications {
 public:
  // Without `listen_at`, it listens at `parameters` unless a pooler answers there.
  Notifications(Pool& pool, Reader& reader, const PostgresOptions& options,
                const ConnectionParameters& parameters, const std::optional<ConnectionParameters>& listen_at,
                std::function<void()> on_news)
      : pool_{pool},
        reader_{reader},
        options_{options},
        parameters_{listen_at ? *listen_at : parameters},
        may_be_pooled_{!listen_at},
        on_news_{std::move(on_news)} {}

  void start(Background& background);
  // Before the background stops.
  void stop();
  // Many calls become one notification.
  void notify();

 private:
  Task<> keep_sending(Background& background);
  Task<> keep_listening(Background& background);
  // False if there is no use in trying again.
  Task<bool> listen();

  Pool& pool_;
  Reader& reader_;
  const PostgresOptions& options_;
  const ConnectionParameters& parameters_;
  bool may_be_pooled_, is_stopped_ = false;
  std::function<void()> on_news_;
  std::uint64_t own_number_ = random_id();
  std::unique_ptr<Connection> connection_;
  std::optional<Instant> heard_other_at_;
  Signal to_send_;
};

}  // namespace weir::postgres
