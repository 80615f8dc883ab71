// RAII ownership of libuv handles.
#pragma once

#include <memory>

struct uv_handle_s;

namespace exampled::ipc {

void CloseAndFree(uv_handle_s* handle);

// The deleter of a Handle.
struct HandleCloser {
  template <typename T>
  void operator()(T* handle) const {
    CloseAndFree(reinterpret_cast<uv_handle_s*>(handle));
  }
};

// An owning pointer to a libuv handle. libuv uses a closed handle's memory until the next iteration
// of the loop, so the memory outlives its owner. Callbacks that arrive in that time find `data`
// null.
template <typename T>
using Handle = std::unique_ptr<T, HandleCloser>;

// Allocates a handle whose `data` is `owner`. The caller must initialize it with uv_*_init at once.
template <typename T>
Handle<T> NewHandle(void* owner) {
  Handle<T> handle(new (::operator new(sizeof(T))) T{});
  handle->data = owner;
  return handle;
}

}  // namespace exampled::ipc
