"""Where ONNX Runtime defines its session."""

from linnet.onnxruntime import InferenceSession, IOBinding, OrtDevice, OrtValue, SparseTensor

__all__ = ["IOBinding", "InferenceSession", "OrtDevice", "OrtValue", "Session", "SparseTensor"]

Session = InferenceSession
