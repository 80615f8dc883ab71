"""The values that users store and get back: examples, records, schemas and tensor batches."""
