"""The exceptions, and the rest of the interface again."""

from linnet.onnxruntime import *  # noqa: F403
from linnet.onnxruntime._errors import EngineError as EngineError
from linnet.onnxruntime._errors import EPFail as EPFail
from linnet.onnxruntime._errors import Fail as Fail
from linnet.onnxruntime._errors import InvalidArgument as InvalidArgument
from linnet.onnxruntime._errors import InvalidGraph as InvalidGraph
from linnet.onnxruntime._errors import InvalidProtobuf as InvalidProtobuf
from linnet.onnxruntime._errors import ModelLoadCanceled as ModelLoadCanceled
from linnet.onnxruntime._errors import ModelLoaded as ModelLoaded
from linnet.onnxruntime._errors import NoModel as NoModel
from linnet.onnxruntime._errors import NoSuchFile as NoSuchFile
from linnet.onnxruntime._errors import NotFound as NotFound
from linnet.onnxruntime._errors import NotImplemented as NotImplemented
from linnet.onnxruntime._errors import RuntimeException as RuntimeException
