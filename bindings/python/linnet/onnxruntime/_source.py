"""From a path or bytes, and a session's options, to a Linnet session."""

import mmap
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, NoReturn

from linnet._core import Session, convert
from linnet._records import Error
from linnet.onnxruntime import _errors as errors
from linnet.onnxruntime._cache import open_converted
from linnet.onnxruntime._config import DATA_FOLDER, allows_integers, check_config, check_embedded_config
from linnet.onnxruntime._onnx_file import OnnxFile
from linnet.onnxruntime._options import SessionOptions
from linnet.onnxruntime._protobuf import MalformedError


class Variant(NamedTuple):
    """What a feed may ask of ONNX Runtime, and needs another conversion for in Linnet."""

    fed_constants: frozenset[str] = frozenset()
    """Inputs whose defaults the converter takes as constants."""
    ranks: frozenset[tuple[str, int]] = frozenset()
    """Of inputs that are declared as scalars."""


def _stop(_stage: str, _done: float) -> NoReturn:
    raise MalformedError


class Source:
    """A model that can be read again. It keeps no file open."""

    def __init__(self, origin: Path | bytes, options: SessionOptions) -> None:
        self._origin, self._options = origin, options
        self._name = "the model" if isinstance(origin, bytes) else str(origin)
        self._own_folder = origin.parent if isinstance(origin, Path) else None
        self._data_folder = Path(options._config.get(DATA_FOLDER) or self._own_folder or "").absolute()
        self._digest, self._uses_integers = "", True

    def _contents(self) -> bytes | mmap.mmap:
        if isinstance(self._origin, bytes):
            return self._origin
        try:
            with self._origin.open("rb") as file:
                is_empty = os.fstat(file.fileno()).st_size == 0
                return b"" if is_empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (FileNotFoundError, NotADirectoryError):
            raise errors.NoSuchFile(f"{self._name} does not exist") from None
        except IsADirectoryError:
            raise errors.InvalidProtobuf(f"{self._name} is a folder; name the .onnx file") from None
        except OSError as error:
            raise errors.Fail(f"{self._name} cannot be read: {error.strerror}") from None

    def _diagnosis(self, data: bytes | mmap.mmap) -> errors.OrtError:
        if len(data) == 0:
            return errors.InvalidArgument(f"{self._name} is empty")
        if data[4:8] == b"ORTM":
            return errors.NotImplemented(f"{self._name} is in the .ort format; give the .onnx file that it came from")
        if isinstance(self._origin, Path):
            # The converter knows Git LFS pointers, web pages and archives. It is stopped before it could write.
            try:
                convert(self._origin, self._origin.with_name(f"{secrets.token_hex()}.lnt"), progress=_stop)
            except Error as error:
                return errors.InvalidProtobuf(str(error))
            except MalformedError:
                pass
        return errors.InvalidProtobuf(f"{self._name} is not an ONNX model, or is truncated")

    def read(self) -> OnnxFile:
        """The model as the options change it."""
        data, options = self._contents(), self._options
        try:
            model = OnnxFile(data, self._data_folder, options._data_in_memory)
        except MalformedError:
            raise self._diagnosis(data) from None
        model.fix_sizes(options._sizes_by_name, options._sizes_by_denotation)
        found = model.replace_initializers(options._external_initializers | options._shared_initializers)
        if missing := sorted(options._external_initializers.keys() - found):
            raise errors.Fail(f"{self._name} has no initializers named {missing}")
        return model

    def _digest_of(self, model: OnnxFile) -> str:
        try:
            return model.digest()
        except OSError as error:
            raise errors.Fail(f"the external data of {self._name} cannot be read: {error}") from None

    def adopt(self, model: OnnxFile) -> None:
        """Makes the result of `read` what every later conversion must find."""
        check_config(self._options, model.operators)
        check_embedded_config(model.metadata.custom_metadata_map, model.operators)
        self._uses_integers = allows_integers(self._options, model.operators)
        self._digest = self._digest_of(model)

    def open(self, variant: Variant, load: Callable[[Path], Session]) -> Session:
        key = ascii([self._digest, self._uses_integers, sorted(variant.fed_constants), sorted(variant.ranks)])
        return open_converted(key, lambda target: self._convert(variant, target), load)

    def _convert(self, variant: Variant, target: Path) -> None:
        model = self.read()
        model.take_vocabularies()
        model.drop_defaults(variant.fed_constants)
        for name, rank in variant.ranks:
            model.set_rank(name, rank)
        is_moved = self._data_folder != self._own_folder or self._options._data_in_memory
        if isinstance(self._origin, bytes) or model.is_edited or is_moved:
            path = model.stage(target.with_name("source"))
        else:
            path = self._origin
        try:
            convert(
                path,
                target,
                _uses_integers=self._uses_integers,
                progress=lambda *_: self._options._check_load_cancellation(),
            )
        except errors.ModelLoadCanceled:
            raise
        except Error as error:
            if str(error).startswith("cannot write"):
                raise OSError(str(error)) from None
            raise errors.conversion_error(str(error).replace(str(path), self._name)) from None
        # Otherwise the cache would hold one model under the key of another.
        if self._digest_of(self.read()) != self._digest:
            raise errors.Fail(f"{self._name} has changed since the session began to read it; make a new session")

    def save(self, model: OnnxFile, target: Path) -> None:
        """For optimized_model_filepath. Linnet's optimised form is not ONNX, so this is the model as it was read."""
        if target.suffix == ".ort":
            raise errors.NotImplemented(f"optimized_model_filepath is {target}, but Linnet writes only the ONNX format")
        for location, data in model.external_data().items():
            if not isinstance(data, Path) or data.resolve() != (target.parent / location).resolve():
                raise errors.NotImplemented("optimized_model_filepath must be in the folder of the external data")
            if data.resolve() == target.resolve():
                raise errors.InvalidArgument(f"optimized_model_filepath is {target}, which holds the model's weights")
        part = target.with_name(f"{target.name}.{secrets.token_hex(4)}.part")
        try:
            try:
                with part.open("xb") as file:
                    file.writelines(model.pieces())
                part.replace(target)
            finally:
                part.unlink(missing_ok=True)
        except OSError as error:
            raise errors.Fail(f"{target} cannot be written: {error.strerror}") from None
