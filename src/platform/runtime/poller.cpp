#include "platform/runtime/poller.hpp"

#include <array>
#include <span>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <sys/epoll.h>

#include "platform/runtime/system_loop.hpp"

namespace weir::net {

struct Poller::Epoll : boost::asio::posix::stream_descriptor {
  using boost::asio::posix::stream_descriptor::stream_descriptor;
};

Poller::Poller(SystemLoop& loop)
    : sends{loop}, epoll_{std::make_unique<Epoll>(loop.context(), ::epoll_create1(EPOLL_CLOEXEC))} {
  await_any();
}

Poller::~Poller() = default;

bool Poller::change(int descriptor, Socket& socket, Wants from, Wants to) {
  if (from == to) return true;
  // One that stayed in the set, wanting nothing, would still be told of a hang-up without end.
  const int operation = to == Wants{} ? EPOLL_CTL_DEL : from == Wants{} ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  epoll_event event{(to.read ? EPOLLIN : 0U) | (to.write ? EPOLLOUT : 0U), {.ptr = &socket}};
  return ::epoll_ctl(epoll_->native_handle(), operation, descriptor, &event) == 0;
}

void Poller::await_any() {
  epoll_->async_wait(Epoll::wait_read, [this](boost::system::error_code closed) {
    if (closed) return;
    sends.begin_turn();
    std::array<epoll_event, 256> events;
    const int count = ::epoll_wait(epoll_->native_handle(), events.data(), events.size(), 0);
    for (const epoll_event& event : std::span{events}.first(std::max(count, 0))) {
      const auto has = [&](std::uint32_t kind) { return (event.events & (kind | EPOLLERR | EPOLLHUP)) != 0; };
      static_cast<Socket*>(event.data.ptr)->on_ready({has(EPOLLIN), has(EPOLLOUT)});
    }
    await_any();
  });
}

}  // namespace weir::net
