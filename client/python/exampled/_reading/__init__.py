"""Reading from the daemon: selections, and the readers that resume exactly."""
