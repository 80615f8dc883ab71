// The lifetime of a libuv handle, dealt with once.
#pragma once

#include <memory>

struct uv_handle_s;

namespace exampled::ipc {

void CloseAndFree(uv_handle_s* handle);

struct HandleCloser {
  template <typename T>
  void operator()(T* handle) const {
    CloseAndFree(reinterpret_cast<uv_handle_s*>(handle));
  }
};

// libuv uses a handle's memory until the loop has turned once more after it was closed, so the
// memory outlives its owner. Callbacks that still come find `data` null.
template <typename T>
using Handle = std::unique_ptr<T, HandleCloser>;

// Must be initialized with uv_*_init at once.
template <typename T>
Handle<T> NewHandle(void* owner) {
  Handle<T> handle(new (::operator new(sizeof(T))) T{});
  handle->data = owner;
  return handle;
}

}  // namespace exampled::ipc
