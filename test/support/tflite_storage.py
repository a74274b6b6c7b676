"""The ways in which a .tflite file stores data besides plain buffers, for the models of tflite_writer."""

import io
import zipfile

import flatbuffers
import numpy as np
from tflite_writer import schema

from ms_writer import write


def packed(levels, bits):
    """Low bits first, with no padding between rows."""
    planes = np.unpackbits(np.int8(levels).view(np.uint8).reshape(-1, 1), axis=1, count=bits, bitorder="little")
    return np.packbits(planes, bitorder="little").tobytes()


def blockwise(graph, levels, bits, scales):
    """A constant matrix, with a float16 scale for each block of a row."""
    details = schema.BlockwiseQuantizationT(
        graph.constant(np.float16(scales)).index, -1, levels.shape[1] // scales.shape[1]
    )
    quantization = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization, details=details
    )
    return graph.tensor(f"INT{bits}", levels.shape, data=packed(levels, bits), quantization=quantization)


def _index_vector(values):
    kind = "Uint8" if max(values, default=0) < 2**8 else "Uint16" if max(values) < 2**16 else "Int32"
    vector = getattr(schema, f"{kind}VectorT")(np.asarray(values, kind.lower()))
    return getattr(schema.SparseIndexVector, f"{kind}Vector"), vector


def compressed_axis(segments, indices):
    return schema.DimensionMetadataT(
        schema.DimensionType.SPARSE_CSR, 0, *_index_vector(segments), *_index_vector(indices)
    )


def sparse(graph, dense, formats, blocks=None, order=None, **more):
    """A constant without its zeros. `blocks` maps axes to block sizes, and `order` is the traversal order. `formats`
    has a letter for each step of that: d for dense, s for CSR."""
    blocks = blocks or {}
    order = order or range(len(formats))
    split = [(size // blocks.get(axis, 1), blocks.get(axis, 1)) for axis, size in enumerate(dense.shape)]
    nodes = dense.reshape(np.ravel(split)).transpose([*range(0, 2 * dense.ndim, 2), *range(1, 2 * dense.ndim, 2)])
    nodes = nodes.reshape(*nodes.shape[: dense.ndim], *blocks.values()).transpose(order)[None]
    axes = []
    for letter in formats:
        if letter == "d":
            axes.append(schema.DimensionMetadataT(denseSize=nodes.shape[1]))
            nodes = nodes.reshape(-1, *nodes.shape[2:])
        else:
            kept = nodes.reshape(*nodes.shape[:2], -1).any(-1)
            axes.append(compressed_axis([0, *np.cumsum(kept.sum(1))], kept.nonzero()[1]))
            nodes = nodes[kept]
    sparsity = schema.SparsityParametersT(list(order), list(blocks) or None, axes)
    return graph.tensor(dense.dtype, dense.shape, data=nodes.tobytes(), sparsity=sparsity, **more)


def size_limit(content):
    """The most bytes that the .lnt file may have: 10% and 16 KB more than the source with dense tensors."""
    root = schema.Model.GetRootAs(content)
    graphs = map(root.Subgraphs, range(root.SubgraphsLength()))
    if any(graph.Tensors(i).Sparsity() for graph in graphs for i in range(graph.TensorsLength())):
        model, builder = schema.ModelT.InitFromObj(root), flatbuffers.Builder()
        for tensor in (tensor for graph in model.subgraphs for tensor in graph.tensors if tensor.sparsity):
            width = {schema.TensorType.FLOAT32: 4, schema.TensorType.FLOAT16: 2, schema.TensorType.INT8: 1}[tensor.type]
            tensor.sparsity, model.buffers[tensor.buffer].data = None, np.zeros(tensor.shape.prod() * width, np.uint8)
        builder.Finish(model.Pack(builder))
        content = builder.Output()
    return 1.1 * len(content) + 16_000


def with_data_appended(model, misalignment=0):
    """The file in the form for models over 2 GB, where buffers and custom options follow the FlatBuffer. The model's
    tables keep the offsets."""
    pieces = []
    for buffer in model.stored.buffers:
        if buffer.data is not None:
            pieces.append((buffer, "offset", bytes(buffer.data)))
            buffer.data, buffer.offset, buffer.size = None, 1, len(buffer.data)
    for operator in (operator for graph in model.stored.subgraphs for operator in graph.operators):
        if (data := operator.customOptions) is not None:
            pieces.append((operator, "largeCustomOptionsOffset", bytes(data)))
            operator.customOptions, operator.largeCustomOptionsOffset, operator.largeCustomOptionsSize = (
                None,
                1,
                len(data),
            )
    # Any offset but 0 takes the same room.
    start, tail = len(bytes(model)), b""
    for table, field, data in pieces:
        tail += bytes(-(start + len(tail)) % 16 + misalignment)
        setattr(table, field, start + len(tail))
        tail += data
    return bytes(model) + tail


def with_zip(content, files, compression=zipfile.ZIP_STORED):
    """The zip's offsets count from the start of the content."""
    file = io.BytesIO(content)
    with zipfile.ZipFile(file, "a", compression) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


def add_metadata(model, name, data):
    model.stored.metadata = [*(model.stored.metadata or []), schema.MetadataT(name, model.buffer(data))]


def tensor_metadata(description, mean=(), std=(), files=()):
    """A TensorMetadata table. A process unit of another kind comes before the normalisation."""
    thresholding = {0: np.uint8(3), 1: {0: np.float32(0.25)}}
    normalization = [{0: np.uint8(1), 1: {0: np.float32(mean), 1: np.float32(std)}}] if mean else []
    return {
        0: "a name for generated code",
        1: description,
        4: [thresholding, *normalization],
        6: [{0: f} for f in files],
    }


def model_metadata(texts, inputs=(), outputs=()):
    """The bytes of TFLITE_METADATA, whose tensors are in the order of the first subgraph's inputs and outputs."""
    places = {"name": 0, "description": 1, "version": 2, "author": 4, "license": 5}
    table = {places[key]: text for key, text in texts.items()} | {3: [{2: list(inputs), 3: list(outputs)}]}
    builder = flatbuffers.Builder()
    builder.Finish(write(builder, table), b"M001")
    return bytes(builder.Output())


def add_signature(graph, key, inputs, outputs):
    """`inputs` and `outputs` map aliases to tensors. They are stored sorted, as TensorFlow's converter does."""
    maps = ([schema.TensorMapT(alias, side[alias].index) for alias in sorted(side)] for side in (inputs, outputs))
    stored = graph.model.stored
    stored.signatureDefs = [*(stored.signatureDefs or []), schema.SignatureDefT(*maps, key, graph.index)]
