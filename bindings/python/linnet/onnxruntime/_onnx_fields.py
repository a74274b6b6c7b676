"""The numbers of the fields of onnx.proto that this package reads."""


class Model:
    IR_VERSION, PRODUCER_NAME, DOMAIN, MODEL_VERSION, DOC_STRING, GRAPH, METADATA, FUNCTIONS = 1, 2, 4, 5, 6, 7, 14, 25


class Graph:
    NODE, NAME, INITIALIZER, DOC_STRING, INPUT, OUTPUT, SPARSE_INITIALIZER = 1, 2, 5, 10, 11, 12, 15


class Function:
    NODE, ATTRIBUTE_DEFAULTS = 7, 11


class Node:
    INPUT, OUTPUT, OP_TYPE, ATTRIBUTE, DOMAIN = 1, 2, 4, 5, 7


class Attribute:
    TENSOR, GRAPH, INTS, STRINGS, SPARSE_TENSOR = 5, 6, 8, 9, 22


class Tensor:
    DIMS, DATA_TYPE, NAME, EXTERNAL_DATA, DATA_LOCATION = 1, 2, 8, 13, 14


class SparseTensor:
    VALUES, INDICES = 1, 2


class Entry:
    KEY, VALUE = 1, 2


class ValueInfo:
    NAME, TYPE = 1, 2


class Type:
    TENSOR, SEQUENCE, MAP, OPTIONAL = 1, 4, 5, 9


class TensorType:
    ELEMENT_TYPE, SHAPE = 1, 2


class ContainerType:
    ITEM = 1


class MapType:
    KEY, VALUE = 1, 2


class Shape:
    DIMENSION = 1


class Dimension:
    VALUE, PARAM, DENOTATION = 1, 2, 3
