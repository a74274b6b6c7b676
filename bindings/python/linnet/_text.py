"""linnet.Tokenizer and linnet.Generator."""

import operator
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from linnet._core import GeneratorHandle, TokenizerHandle
from linnet._records import Answer, CancelledError, Error, Segment

Source = str | PathLike[str] | bytes | bytearray | memoryview


class Settings(TypedDict, total=False):
    """Those that are left out, or None, are the publisher's."""

    max_tokens: int | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    repetition_penalty: float | None
    seed: int | None
    stop: str | Sequence[str] | None
    stop_ids: Sequence[int] | None
    language: str | None
    translate: bool | None


def _checked(text: object, role: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{role} is of type str, and not {type(text).__name__}")
    return text


class Tokenizer:
    """The tokenizer of a model that was converted from a folder, or from a tokenizer.json."""

    __module__ = "linnet"

    def __init__(self, model: Source) -> None:
        self._handle = TokenizerHandle(model)

    def encode(self, text: str, add_special_tokens: bool = True, *, literal: bool = False) -> list[int]:
        """It neither pads nor truncates. With `literal`, the text of a special token stays text."""
        return self._handle.encode(_checked(text, "the text"), not add_special_tokens, literal)

    def decode(self, ids: Iterable[int], skip_special_tokens: bool = True) -> str:
        return self._handle.decode([operator.index(token) for token in ids], not skip_special_tokens)


class Generator:
    """Writes text with a model that was converted from a folder. It gives one answer at a time."""

    __module__ = "linnet"

    def __init__(
        self,
        model: Source,
        threads: int = 1,
        *,
        float16_arithmetic: bool = False,
        big_cores: bool = False,
        **guards: Any,
    ) -> None:
        self._handle: GeneratorHandle | None = GeneratorHandle(model, threads, float16_arithmetic, big_cores, **guards)
        self._lock = threading.Lock()
        self._answers = 0

    def generate(self, prompt: str, **settings: Unpack[Settings]) -> Iterator[str]:
        """Yields the pieces of what follows the prompt, or for an encoder-decoder of its answer."""
        _checked(prompt, "the prompt")
        return (piece.text for piece in self._start(lambda handle: handle.start(prompt), settings))

    def chat(self, messages: Iterable[Mapping[str, str]], **settings: Unpack[Settings]) -> Iterator[str]:
        """Yields the pieces of the assistant's next message. What earlier calls have read is not read again."""
        pairs = []
        for message in messages:
            if not isinstance(message, Mapping) or set(message) != {"role", "content"}:
                raise Error('a message is a mapping with just a "role" and a "content"')
            pairs.append((_checked(message["role"], "a role"), _checked(message["content"], "a content")))
        return (piece.text for piece in self._start(lambda handle: handle.start_chat(pairs), settings))

    def transcribe(self, samples: ArrayLike, sample_rate: int, **settings: Unpack[Settings]) -> str:
        """The words in one channel of samples from -1 to 1."""
        return "".join(piece.text for piece in self._listen(samples, sample_rate, settings))

    def segments(self, samples: ArrayLike, sample_rate: int, **settings: Unpack[Settings]) -> Iterator[Segment]:
        """Yields the same phrase by phrase, with the times."""
        return self._listen(samples, sample_rate, {**settings, "timestamps": True})

    @property
    def answer(self) -> Answer:
        """The tokens and the times of the latest answer, so far."""
        with self._turn() as handle:
            return handle.answer()

    def cancel(self) -> None:
        """From any thread: makes the answer under way raise linnet.CancelledError."""
        if handle := self._handle:
            handle.cancel()

    def close(self) -> None:
        """Frees it and its model now. Any later use raises linnet.Error."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _turn(self) -> Iterator[GeneratorHandle]:
        if not (handle := self._handle):
            raise Error("this generator is closed")
        if not self._lock.acquire(blocking=False):
            raise Error("this generator is already running; give each thread a generator of its own")
        try:
            yield handle
        finally:
            self._lock.release()

    def _listen(self, samples: ArrayLike, sample_rate: int, settings: Mapping[str, Any]) -> Iterator[Segment]:
        array = np.asarray(samples)
        if array.ndim != 1:
            raise Error(f"the samples have the shape {list(array.shape)}; give one channel, such as the channels' mean")
        if array.dtype.kind != "f":
            raise Error(
                f"the samples are {array.dtype}; give floats from -1 to 1, such as 16-bit ones divided by 32768"
            )
        return self._start(
            lambda handle: handle.start_speech(array.astype(np.float32).tobytes(), sample_rate), settings
        )

    def _start(self, begin: Callable[[GeneratorHandle], None], settings: Mapping[str, Any]) -> Iterator[Segment]:
        numbers = {name: value for name, value in settings.items() if value is not None}
        stop, stop_ids, language = numbers.pop("stop", []), numbers.pop("stop_ids", []), numbers.pop("language", "")
        with self._turn() as handle:
            handle.configure(numbers, [stop] if isinstance(stop, str) else list(stop), list(stop_ids), language)
            begin(handle)
            self._answers += 1
            return self._pieces(self._answers)

    def _pieces(self, answer: int) -> Iterator[Segment]:
        while True:
            with self._turn() as handle:
                if answer != self._answers:
                    raise CancelledError("the generator has started another answer")
                piece = handle.next()
            if piece is None:
                return
            yield piece
