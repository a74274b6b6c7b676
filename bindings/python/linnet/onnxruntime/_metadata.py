"""What a model says of itself, its inputs and its outputs, as ONNX Runtime shows it."""

import json
from dataclasses import dataclass, replace
from typing import TypeAlias

from linnet._records import ValueInfo
from linnet.onnxruntime import _onnx_fields as onnx
from linnet.onnxruntime._element_types import BY_LINNET_NAME, BY_NUMBER, STRING, ElementType
from linnet.onnxruntime._protobuf import Message

Size: TypeAlias = int | str | None


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


@dataclass(frozen=True)
class ValueType:
    element: ElementType
    sizes: tuple[Size, ...] | None = None
    """None if the rank is unknown."""
    containers: tuple[str, ...] = ()
    """The start of each one's notation, from the outside in: "seq(", "optional(" or "map(KEY,"."""

    def __str__(self) -> str:
        return f"{''.join(self.containers)}tensor({self.element.name}){')' * len(self.containers)}"

    @property
    def outermost(self) -> str:
        return self.containers[0].partition("(")[0] if self.containers else "tensor"

    @property
    def item(self) -> "ValueType":
        return replace(self, containers=self.containers[1:])

    def within(self, container: str) -> "ValueType":
        return replace(self, containers=(container, *self.containers))


class NodeArg:
    """An input or an output."""

    def __init__(self, name: str, value_type: ValueType) -> None:
        self.name, self.type = name, str(value_type)
        self._sizes = value_type.sizes if value_type.containers in ((), ("optional(",)) else None

    @property
    def shape(self) -> list[Size]:
        """A new list each time, since programs fill in its open sizes."""
        return list(self._sizes or ())

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape})"


def read_entries(entries: list[Message]) -> dict[str, str]:
    return {entry.text(onnx.Entry.KEY): entry.text(onnx.Entry.VALUE) for entry in entries}


def read_metadata(model: Message, graph: Message) -> ModelMetadata:
    return ModelMetadata(
        producer_name=model.text(onnx.Model.PRODUCER_NAME),
        graph_name=graph.text(onnx.Graph.NAME),
        domain=model.text(onnx.Model.DOMAIN),
        description=model.text(onnx.Model.DOC_STRING),
        graph_description=graph.text(onnx.Graph.DOC_STRING),
        version=model.integer(onnx.Model.MODEL_VERSION, default=2**63 - 1),
        custom_metadata_map=read_entries(model.children(onnx.Model.METADATA)),
    )


def _read_size(dimension: Message) -> Size:
    size = dimension.integer(onnx.Dimension.VALUE, default=-1)
    return size if size >= 0 else dimension.text(onnx.Dimension.PARAM) or None


def read_type(declared: Message | None) -> ValueType | None:
    """None for a type that is left out, or that Linnet lacks."""
    if not declared:
        return None
    if tensor := declared.child(onnx.Type.TENSOR):
        element = BY_NUMBER.get(tensor.integer(onnx.TensorType.ELEMENT_TYPE))
        shape = tensor.child(onnx.TensorType.SHAPE)
        sizes = tuple(map(_read_size, shape.children(onnx.Shape.DIMENSION))) if shape else None
        return ValueType(element, sizes) if element else None
    if mapping := declared.child(onnx.Type.MAP):
        key, item = BY_NUMBER.get(mapping.integer(onnx.MapType.KEY)), read_type(mapping.child(onnx.MapType.VALUE))
        return item.within(f"map({key.name},") if key and item else None
    for field, container in (onnx.Type.SEQUENCE, "seq("), (onnx.Type.OPTIONAL, "optional("):
        if (holder := declared.child(field)) and (item := read_type(holder.child(onnx.ContainerType.ITEM))):
            return item.within(container)
    return None


def converted_type(info: ValueInfo, metadata: dict[str, str]) -> ValueType:
    """The type that the converter has inferred."""
    element = BY_LINNET_NAME[info.dtype]
    if labels := metadata.get(f"linnet.labels.{info.name}"):
        key = STRING.name if any(isinstance(label, str) for label in json.loads(labels)) else "int64"
        return ValueType(element, None, ("seq(", f"map({key},"))
    containers = tuple("seq(" if container == "list" else "optional(" for container in info.containers)
    return ValueType(element, None if info.shape is None else tuple(info.shape), containers)


def refined_type(declared: ValueType, inferred: ValueType) -> ValueType:
    """A number replaces a name. Where the two contradict each other, only what they agree on is left."""
    if declared.sizes is None or inferred.sizes is None:
        return replace(declared, sizes=inferred.sizes if declared.sizes is None else declared.sizes)
    if len(declared.sizes) != len(inferred.sizes):
        return replace(declared, sizes=None)
    pairs = list(zip(declared.sizes, inferred.sizes, strict=True))
    if any(isinstance(stated, int) and isinstance(found, int) and stated != found for stated, found in pairs):
        return replace(declared, sizes=tuple(stated if stated == found else None for stated, found in pairs))
    sizes = tuple(found if stated is None or isinstance(found, int) else stated for stated, found in pairs)
    return replace(declared, sizes=sizes)
