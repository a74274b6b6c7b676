"""An ONNX model with its external data: what it declares, the edits that options ask for, and its digest."""

import hashlib
import mmap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime import _onnx_fields as onnx
from linnet.onnxruntime._element_types import element_type_of
from linnet.onnxruntime._metadata import ValueType, read_entries, read_metadata, read_type
from linnet.onnxruntime._protobuf import MalformedError, Message, Piece

# Before this version every initializer had to be listed as an input.
_FIRST_IR_WITH_DEFAULTS = 4
# For each kind of message, the fields through which it may hold tensors.
_NESTING: dict[type, dict[int, type]] = {
    onnx.Model: {onnx.Model.GRAPH: onnx.Graph, onnx.Model.FUNCTIONS: onnx.Function},
    onnx.Function: {onnx.Function.NODE: onnx.Node, onnx.Function.ATTRIBUTE_DEFAULTS: onnx.Attribute},
    onnx.Graph: {
        onnx.Graph.NODE: onnx.Node,
        onnx.Graph.INITIALIZER: onnx.Tensor,
        onnx.Graph.SPARSE_INITIALIZER: onnx.SparseTensor,
    },
    onnx.Node: {onnx.Node.ATTRIBUTE: onnx.Attribute},
    onnx.Attribute: {
        onnx.Attribute.TENSOR: onnx.Tensor,
        onnx.Attribute.GRAPH: onnx.Graph,
        onnx.Attribute.SPARSE_TENSOR: onnx.SparseTensor,
    },
    onnx.SparseTensor: {onnx.SparseTensor.VALUES: onnx.Tensor, onnx.SparseTensor.INDICES: onnx.Tensor},
    onnx.Tensor: {},
}


def _shape_of(value_info: Message) -> Message | None:
    declared = value_info.child(onnx.ValueInfo.TYPE)
    tensor = declared.child(onnx.Type.TENSOR) if declared else None
    return tensor.child(onnx.TensorType.SHAPE) if tensor else None


def _sparse_name(sparse: Message) -> str:
    return (sparse.child(onnx.SparseTensor.VALUES) or Message()).text(onnx.Tensor.NAME)


class OnnxFile:
    """Edits change this object, and never a file."""

    def __init__(self, data: bytes | mmap.mmap, data_folder: Path, data_in_memory: Mapping[str, Piece]) -> None:
        self._data, self._data_folder, self._data_in_memory = data, data_folder, dict(data_in_memory)
        self._model = Message(memoryview(data))
        graph = self._model.child(onnx.Model.GRAPH)
        if not graph:
            raise MalformedError
        self._graph = graph
        self.metadata = read_metadata(self._model, graph)
        self.is_edited = False

    def _find(self, wanted: type) -> Iterator[Message]:
        """Every message of a kind, within bodies and functions too."""
        pending: list[tuple[type, Message]] = [(onnx.Model, self._model)]
        while pending:
            kind, message = pending.pop()
            if kind is wanted:
                yield message
            pending += [(inner, child) for field, inner in _NESTING[kind].items() for child in message.children(field)]

    def _ports(self, field: int) -> dict[str, Message]:
        return {port.text(onnx.ValueInfo.NAME): port for port in self._graph.children(field)}

    def _types(self, field: int) -> dict[str, ValueType | None]:
        return {name: read_type(port.child(onnx.ValueInfo.TYPE)) for name, port in self._ports(field).items()}

    def inputs(self) -> tuple[dict[str, ValueType], dict[str, ValueType]]:
        """Those that a run needs, and those that an initializer gives a default."""
        stored = {tensor.text(onnx.Tensor.NAME) for tensor in self._graph.children(onnx.Graph.INITIALIZER)}
        stored.update(map(_sparse_name, self._graph.children(onnx.Graph.SPARSE_INITIALIZER)))
        listed = {name: declared for name, declared in self._types(onnx.Graph.INPUT).items() if declared}
        has_defaults = self._model.integer(onnx.Model.IR_VERSION) >= _FIRST_IR_WITH_DEFAULTS
        return (
            {name: declared for name, declared in listed.items() if name not in stored},
            {name: declared for name, declared in listed.items() if name in stored and has_defaults},
        )

    def outputs(self) -> dict[str, ValueType | None]:
        return self._types(onnx.Graph.OUTPUT)

    def operators(self) -> set[str]:
        return {node.text(onnx.Node.OP_TYPE) for node in self._find(onnx.Node)}

    def results_of_bodies(self) -> set[str]:
        """The tensors that an If or a Loop of the main graph gives, and their copies."""
        results: set[str] = set()
        for node in self._graph.children(onnx.Graph.NODE):
            operator = node.text(onnx.Node.OP_TYPE)
            if operator in ("If", "Loop") or (operator == "Identity" and node.text(onnx.Node.INPUT) in results):
                results.update(node.texts(onnx.Node.OUTPUT))
        return results

    def fix_sizes(self, by_name: Mapping[str, int], by_denotation: Mapping[str, int]) -> None:
        for name, port in self._ports(onnx.Graph.INPUT).items():
            for dimension in (_shape_of(port) or Message()).children(onnx.Shape.DIMENSION):
                named = by_name.get(dimension.text(onnx.Dimension.PARAM))
                size = by_denotation.get(dimension.text(onnx.Dimension.DENOTATION).lower(), named)
                if size is None:
                    continue
                if (fixed := dimension.integer(onnx.Dimension.VALUE, default=size)) != size:
                    raise errors.InvalidArgument(f'input "{name}" has the size {fixed} where {size} is to override it')
                dimension.set(onnx.Dimension.PARAM, []).set(onnx.Dimension.VALUE, [size])
                self.is_edited = True

    def set_rank(self, name: str, rank: int) -> None:
        """Leaves all sizes of an input open."""
        shape = _shape_of(self._ports(onnx.Graph.INPUT)[name]) or Message()
        shape.set(onnx.Shape.DIMENSION, [Message() for _ in range(rank)])
        self.is_edited = True

    def drop_defaults(self, names: frozenset[str]) -> None:
        """Makes inputs with initializers required."""
        dense, sparse = map(self._graph.children, (onnx.Graph.INITIALIZER, onnx.Graph.SPARSE_INITIALIZER))
        self._graph.set(onnx.Graph.INITIALIZER, [kept for kept in dense if kept.text(onnx.Tensor.NAME) not in names])
        self._graph.set(onnx.Graph.SPARSE_INITIALIZER, [kept for kept in sparse if _sparse_name(kept) not in names])
        self.is_edited |= bool(names)

    def replace_initializers(self, arrays: Mapping[str, NDArray[Any]]) -> set[str]:
        """Returns the names that it has found."""
        found = set()
        for graph in self._find(onnx.Graph) if arrays else ():
            tensors = graph.children(onnx.Graph.INITIALIZER)
            for index, tensor in enumerate(tensors):
                if (name := tensor.text(onnx.Tensor.NAME)) in arrays:
                    tensors[index] = self._replacement(name, tensor, arrays[name])
                    found.add(name)
            graph.set(onnx.Graph.INITIALIZER, tensors)
        self.is_edited |= bool(found)
        return found

    def _replacement(self, name: str, old: Message, array: NDArray[Any]) -> Message:
        """It is external, since a model may not pass 2 GiB."""
        element = element_type_of(array.dtype)
        if element.number != old.integer(onnx.Tensor.DATA_TYPE) or array.shape != (*old.integers(onnx.Tensor.DIMS),):
            raise errors.Fail(f'initializer "{name}" is not of type {element.name} and shape {list(array.shape)}')
        location = f"linnet_initializer_{len(self._data_in_memory)}"
        self._data_in_memory[location] = array.reshape(-1).view(np.uint8).data
        entry = Message().set(onnx.Entry.KEY, ["location"]).set(onnx.Entry.VALUE, [location])
        tensor = Message().set(onnx.Tensor.NAME, [name]).set(onnx.Tensor.DIMS, array.shape)
        tensor.set(onnx.Tensor.DATA_TYPE, [element.number])
        return tensor.set(onnx.Tensor.DATA_LOCATION, [1]).set(onnx.Tensor.EXTERNAL_DATA, [entry])

    def take_vocabularies(self) -> dict[str, list[int] | list[str]]:
        """Linnet takes no maps. So each input that a DictVectorizer reads becomes that node's result.

        Returns the keys of each one's columns.
        """
        maps = {name: declared for name, declared in self.inputs()[0].items() if declared.outermost == "map"}
        vocabularies: dict[str, list[int] | list[str]] = {}
        for node in self._graph.children(onnx.Graph.NODE) if maps else ():
            name = node.text(onnx.Node.INPUT)
            if node.text(onnx.Node.OP_TYPE) != "DictVectorizer" or name not in maps or name in vocabularies:
                continue
            attribute = node.child(onnx.Node.ATTRIBUTE) or Message()
            vocabularies[name] = attribute.texts(onnx.Attribute.STRINGS) or attribute.integers(onnx.Attribute.INTS)
            node.set(onnx.Node.OP_TYPE, ["Identity"]).set(onnx.Node.DOMAIN, []).set(onnx.Node.ATTRIBUTE, [])
            sizes = [Message().set(onnx.Dimension.VALUE, [size]) for size in (1, len(vocabularies[name]))]
            row = Message().set(onnx.TensorType.ELEMENT_TYPE, [maps[name].element.number])
            row.set(onnx.TensorType.SHAPE, [Message().set(onnx.Shape.DIMENSION, sizes)])
            self._ports(onnx.Graph.INPUT)[name].set(onnx.ValueInfo.TYPE, [Message().set(onnx.Type.TENSOR, [row])])
            self.is_edited = True
        return vocabularies

    def external_data(self) -> dict[str, Path | Piece]:
        """By location."""
        # A search of the bytes is much quicker than parsing every node.
        if not self.is_edited and self._data.find(b"location") < 0:
            return {}
        tensors = (tensor for tensor in self._find(onnx.Tensor) if tensor.integer(onnx.Tensor.DATA_LOCATION))
        locations = {read_entries(tensor.children(onnx.Tensor.EXTERNAL_DATA)).get("location", "") for tensor in tensors}
        return {location: self._locate(location) for location in sorted(locations)}

    def _locate(self, location: str) -> Path | Piece:
        relative = Path(location)
        if relative.anchor or ".." in relative.parts:
            raise errors.Fail(f'the model\'s external data is at "{location}", which is not a path within its folder')
        for name, data in self._data_in_memory.items():
            if Path(name) == relative:
                return data
        if not (self._data_folder / relative).is_file():
            raise errors.Fail(f'the model\'s external data "{location}" is missing from {self._data_folder}')
        return self._data_folder / relative

    def pieces(self) -> list[Piece]:
        return self._model.pieces() if self.is_edited else [memoryview(self._data)]

    def digest(self) -> str:
        """Of the model and all its data."""
        whole = hashlib.sha256()
        for piece in self.pieces():
            whole.update(piece)
        for data in self.external_data().values():
            if isinstance(data, Path):
                with data.open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
            else:
                whole.update(hashlib.sha256(data).digest())
        return whole.hexdigest()

    def stage(self, folder: Path) -> Path:
        """Makes a new folder with the model and its data, to which it links where it can. Returns the model's path."""
        folder.mkdir()
        for location, data in self.external_data().items():
            place = folder / location
            place.parent.mkdir(parents=True, exist_ok=True)
            # Two locations may spell one path.
            place.unlink(missing_ok=True)
            place.symlink_to(data) if isinstance(data, Path) else place.write_bytes(data)
        path = folder / "linnet_source.onnx"
        with path.open("xb") as file:
            file.writelines(self.pieces())
        return path
