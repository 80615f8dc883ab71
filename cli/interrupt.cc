#include "cli/interrupt.h"

#include <unistd.h>

#include <csignal>

namespace exampled::cli {
namespace {

std::function<void()> on_signal;
volatile std::sig_atomic_t caught = 0;

void Catch(int signal) {
  if (signal != SIGURG) caught = signal;
  on_signal();
}

void SetHandlers(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGURG}) {
    struct sigaction action {};
    // A shell ignores SIGINT for the jobs that it runs in the background.
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = SA_RESETHAND;
    ::sigaction(signal, &action, nullptr);
  }
}

}  // namespace

Interrupt::Interrupt(std::function<void()> stop) {
  on_signal = std::move(stop);
  SetHandlers(Catch);
}

Interrupt::~Interrupt() { SetHandlers(SIG_DFL); }

// SIGURG is ignored by default, so this does nothing when there is no Interrupt.
void Interrupt::Trigger() { ::kill(::getpid(), SIGURG); }

bool Interrupt::Signalled() { return caught != 0; }

void Interrupt::Reraise() {
  if (caught != 0) std::raise(caught);
}

}  // namespace exampled::cli
