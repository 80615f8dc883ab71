"""What `exampled.worker` needs to run a worker by hand, without the daemon."""
