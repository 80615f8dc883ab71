"""Talking to the daemon: frames on a socket, timeouts, and retries."""
