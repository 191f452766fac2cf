#include "platform/net/outlet.hpp"

#include <array>
#include <charconv>

namespace weir::net {
namespace {

// Room for a body that the handler did not read. A reader has no cause to send more.
constexpr std::uint32_t stray_input_allowance = 1 << 20;

Task<> flush_and_close(std::shared_ptr<Link> link, Duration write_timeout) {
  co_await link->flush(write_timeout);
  link->close();
}

class LinkOutlet final : public Outlet {
 public:
  LinkOutlet(std::shared_ptr<Link> link, std::string head, Framing framing, Duration write_timeout)
      : link_{std::move(link)},
        head_{std::make_unique<std::string>(std::move(head))},
        write_timeout_{write_timeout},
        framing_{framing} {
    link_->watch(nullptr);
    link_->discard_input(stray_input_allowance);
    link_->expose_backlog();
    if (framing_ == Framing::no_body) finish();
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): posting to a loop fails only without memory.
  ~LinkOutlet() override {
    link_->watch(nullptr);
    if (finished_) return;
    // Without chunks only a reset marks a cut. It also frees what the kernel holds for a stalled reader.
    if (framing_ == Framing::until_close || blocked()) link_->abort();
    link_->close();
  }

  void write(std::string_view bytes) override {
    if (finished_ || closed()) return;
    if (framing_ == Framing::chunked && !bytes.empty()) {
      std::array<char, 18> size_line{};
      char* end = std::to_chars(size_line.data(), size_line.data() + 16, bytes.size(), 16).ptr;
      *end++ = '\r';
      *end++ = '\n';
      link_->send({take_head(), {size_line.data(), end}, bytes, "\r\n"});
    } else {
      link_->send({take_head(), bytes});
    }
  }

  void send_held() override { link_->send_queued(); }

  void finish() override {
    if (std::exchange(finished_, true)) return;
    // Writes after a hang-up were ignored, so the body must not then look whole.
    if (closed()) {
      link_->abort();
      return;
    }
    link_->send({take_head(), framing_ == Framing::chunked ? "0\r\n\r\n" : ""});
    link_->end_output();
    link_->tasks().start(flush_and_close(link_, write_timeout_));
  }

  [[nodiscard]] bool blocked() const override { return link_->unsent() > 0; }
  [[nodiscard]] bool closed() const override { return link_->ended(); }
  [[nodiscard]] bool failed() const override { return link_->failed(); }
  void wake(Signal* signal) override { link_->watch(signal); }

 private:
  std::string take_head() {
    const auto head = std::move(head_);
    return head ? std::move(*head) : "";
  }

  std::shared_ptr<Link> link_;
  std::unique_ptr<std::string> head_;  // Until the first write. An idle stream then pays for a pointer only.
  Duration write_timeout_;
  Framing framing_;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Outlet> make_outlet(std::shared_ptr<Link> link, std::string head, Framing framing,
                                    Duration write_timeout) {
  return std::make_unique<LinkOutlet>(std::move(link), std::move(head), framing, write_timeout);
}

}  // namespace weir::net
