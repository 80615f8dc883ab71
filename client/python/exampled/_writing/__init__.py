"""Sending data to the daemon: the pipelined writer, and the event log."""
