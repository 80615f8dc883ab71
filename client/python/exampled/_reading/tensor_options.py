"""How the daemon is to parse the records of a read into tensors."""

from .._data.schema import SchemaLike, schema_to_wire
from ..proto import protocol_pb2 as wire


def tensor_options(
    schema: SchemaLike | None, *, skip_invalid: bool, tokens: bool
) -> wire.TensorOptions:
    return wire.TensorOptions(
        schema=None if schema is None else schema_to_wire(schema),
        skip_invalid=skip_invalid,
        typed_arrays=True,
        row_tokens=tokens,
    )
