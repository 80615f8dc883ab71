"""Distributed training: one range, read as shards by the workers of several ranks."""
