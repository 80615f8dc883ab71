"""What `exampled.federated` is made of."""
