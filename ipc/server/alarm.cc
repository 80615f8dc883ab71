#include "ipc/server/alarm.h"

#include <sys/timerfd.h>

#include <cerrno>

#include <uv.h>

namespace exampled::ipc {

using std::chrono::milliseconds;

StatusOr<std::unique_ptr<Alarm>> Alarm::Make(Loop& loop, Callback callback) {
  Descriptor timer(::timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK));
  if (!timer) return SystemError(errno, "cannot make a timer");
  return std::unique_ptr<Alarm>(new Alarm(loop, std::move(timer), std::move(callback)));
}

Alarm::Alarm(Loop& loop, Descriptor timer, Callback callback)
    : timer_(std::move(timer)), poll_(NewHandle<uv_poll_t>(this)), callback_(std::move(callback)) {
  uv_poll_init(loop.uv(), poll_.get(), timer_.get());
  uv_poll_start(poll_.get(), UV_READABLE, [](uv_poll_t* handle, int /*status*/, int /*events*/) {
    static_cast<Alarm*>(handle->data)->OnReadable();
  });
}

void Alarm::FireWithin(milliseconds delay) {
  const milliseconds due = Uptime() + std::max(delay, milliseconds(0));
  if (due_ && *due_ <= due) return;
  due_ = due;
  const itimerspec time{
      .it_value = {due.count() / 1000, static_cast<long>(due.count() % 1000 * 1'000'000)}};
  ::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &time, nullptr);
}

void Alarm::OnReadable() {
  uint64_t count = 0;
  if (::read(timer_.get(), &count, sizeof count) <= 0) return;
  due_.reset();
  callback_();
}

}  // namespace exampled::ipc
