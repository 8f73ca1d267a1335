"""Greedy replies on the CPU, batched across threads.

Each step is one pass over a single packed row of tokens: the last token of every reply under way,
then the unread part of some new prompts. Only attention needs to tell them apart, so the linear
layers see no padding and no finished reply.
"""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import psutil
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

from testbed import int8
from testbed.chat import TEMPLATES, Generation, Messages

_ROWS = 64  # Replies under way at once.
_STEP_TOKENS = 192  # A step takes on no more prompts once it has this many tokens.
_REMEMBERED_TOKENS = 12_000  # Of recent prompts, kept for their prefixes: 1 to 2 GB for SmolLM3.
_WORTH_WAITING = 12  # A prompt waits a step if that saves reading this many tokens.


@dataclass(eq=False)
class _Request:
    prompt: list[int]
    max_tokens: int
    result: Future[Generation] = field(default_factory=Future)
    written: list[int] = field(default_factory=list)
    top: dict[str, float] = field(default_factory=dict)

    @property
    def position(self) -> int:
        """That of the last token."""
        return len(self.prompt) + len(self.written) - 1

    def shares(self, other: "_Request") -> int:
        """How many tokens need no reading after `other`. The last is always read."""
        most = min(len(self.prompt) - 1, len(other.prompt))
        return next((i for i in range(most) if self.prompt[i] != other.prompt[i]), most)


@dataclass
class _Reading:
    request: _Request
    cache: Tensor  # layer, key or value, head, position, channel
    start: int  # The cache is already filled up to here.


class _Step:
    """Attention for one packed row. It writes the new keys and values into the caches."""

    def __init__(self, writing: list[_Request], rows: Tensor, readings: list[_Reading]) -> None:
        self._rows, self._readings = rows, readings
        self.tokens = [request.written[-1] for request in writing]
        self.positions = [request.position for request in writing]
        self._at = torch.tensor(self.positions, dtype=torch.long)
        self._mask = torch.arange(max(self.positions, default=0) + 1) <= self._at.view(-1, 1, 1, 1)
        self._sizes = [len(writing)]
        for reading in readings:
            prompt = reading.request.prompt
            self.tokens += prompt[reading.start :]
            self.positions += range(reading.start, len(prompt))
            self._sizes.append(len(prompt) - reading.start)
        self.last = [*range(len(writing)), *(end - 1 for end in accumulate(self._sizes))]
        del self.last[len(writing)]

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        queries = query[0].split(self._sizes, dim=1)
        pairs = torch.cat([key, value]).split(self._sizes, dim=2)
        parts = [self._write(layer, queries[0], pairs[0])] if self._sizes[0] else []
        for reading, part, pair in zip(self._readings, queries[1:], pairs[1:], strict=True):
            parts.append(self._read(reading.cache[layer], reading.start, part, pair))
        return torch.cat(parts)[None]

    def _write(self, layer: int, query: Tensor, pair: Tensor) -> Tensor:
        count = len(self._at)
        cache = self._rows[:count, layer, :, :, : self._mask.shape[-1]]
        cache[torch.arange(count), :, :, self._at] = pair.permute(2, 0, 1, 3)
        # Heads that share their keys pass for several queries of one head.
        grouped = query.transpose(0, 1).unflatten(1, (cache.shape[2], -1))
        output = scaled_dot_product_attention(grouped, cache[:, 0], cache[:, 1], self._mask)
        return output.flatten(1, 2)

    @staticmethod
    def _read(cache: Tensor, start: int, query: Tensor, pair: Tensor) -> Tensor:
        cache[:, :, start:] = pair
        mask = torch.ones(query.shape[1], cache.shape[2], dtype=torch.bool).tril(start)
        output = scaled_dot_product_attention(
            query[None], cache[:1], cache[1:], mask, enable_gqa=True
        )
        return output[0].transpose(0, 1)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: None, step: _Step, **_: Any
) -> tuple[Tensor, None]:
    return step.attend(module.layer_idx, query, key, value), None


AttentionInterface.register("packed", _attention)


class _FreeCores:
    """Keeps torch to the cores that other processes leave idle.

    Its threads wait for each other after every operation, so on one free core two of them take
    twice as long as one.
    """

    def __init__(self) -> None:
        self._most = torch.get_num_threads()
        self._last = self._clocks()

    @staticmethod
    def _clocks() -> tuple[float, float]:
        return time.monotonic(), psutil.cpu_times().idle + time.process_time()

    def fit(self) -> None:
        now = self._clocks()
        if (elapsed := now[0] - self._last[0]) > 1:
            free = (now[1] - self._last[1]) / elapsed
            torch.set_num_threads(max(1, min(self._most, int(free + 0.3))))
            self._last = now


class BatchedModel:
    """SmolLM3 or OLMo 2, by its name in `testbed.chat`. Threads may share one instance.

    Rounding depends a little on what else is in the batch, so a close call can go either way.
    `quantised=False` computes in bfloat16 rather than in 8 bits.
    """

    def __init__(self, name: str, quantised: bool = True) -> None:
        self._render = TEMPLATES[name]
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._network = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.bfloat16, attn_implementation="packed"
        )
        if quantised:
            int8.convert(self._network)
            self._network.to(int8.DTYPE)
        self.tokens_read = self.tokens_written = 0
        self._lock = threading.Lock()
        self._cores = _FreeCores()
        self._running = False
        self._waiting: list[_Request] = []
        self._writing: list[_Request] = []
        self._recent: dict[_Request, Tensor] = {}  # The least recently used comes first.
        self._rows = self._cache(0).expand(_ROWS, -1, -1, -1, -1, -1)  # One for each of _writing.

    def reply(self, messages: Messages, max_tokens: int) -> Generation:
        if max_tokens < 1:
            raise ValueError(f"max_tokens must be at least 1, not {max_tokens}.")
        with self._lock:
            prompt = self._tokenizer.encode(self._render(messages), add_special_tokens=False)
            request = _Request(prompt, max_tokens)
            self._waiting.append(request)
            if not self._running:
                self._running = True
                threading.Thread(target=self._work, name="batched").start()
        return request.result.result()

    @torch.inference_mode()
    def _work(self) -> None:
        while True:
            with self._lock:
                self._waiting = [r for r in self._waiting if not (r.top or r.result.done())]
                waiting = self._waiting.copy()
                if not waiting and not self._writing:
                    self._running = False
                    return
            try:
                self._cores.fit()
                self._step(self._admit(waiting))
            except Exception as error:
                for request in (*waiting, *self._writing):
                    if not request.result.done():
                        request.result.set_exception(error)
                self._writing.clear()

    def _cache(self, length: int) -> Tensor:
        config = self._network.config
        channels = config.hidden_size // config.num_attention_heads
        shape = (config.num_hidden_layers, 2, config.num_key_value_heads, length, channels)
        return torch.empty(shape, dtype=self._network.dtype)

    def _admit(self, waiting: list[_Request]) -> list[_Reading]:
        """The prompts to read in this step, each with the longest prefix that is already known."""
        readings: list[_Reading] = []
        tokens = rows = len(self._writing)
        for request in waiting:
            if tokens >= _STEP_TOKENS:
                break
            if request.max_tokens > 1 and rows == _ROWS:
                continue
            source = max(self._recent, key=request.shares, default=None)
            start = request.shares(source) if source else 0
            if any(request.shares(r.request) >= start + _WORTH_WAITING for r in readings):
                continue
            cache = self._cache(len(request.prompt))
            if source:
                self._recent[source] = known = self._recent.pop(source)
                cache[..., :start, :] = known[..., :start, :]
            readings.append(_Reading(request, cache, start))
            tokens += len(request.prompt) - start
            rows += request.max_tokens > 1
        return readings

    def _step(self, readings: list[_Reading]) -> None:
        step = _Step(self._writing, self._rows, readings)
        logits = self._network(
            input_ids=torch.tensor([step.tokens]),
            position_ids=torch.tensor([step.positions]),
            logits_to_keep=torch.tensor(step.last),
            use_cache=False,
            step=step,
        ).logits[0]
        logits = logits.float()
        chosen = logits.argmax(-1).tolist()
        count = len(self._writing)
        self.tokens_read += len(step.tokens) - count
        self.tokens_written += len(chosen)
        for row in reversed(range(count)):
            if self._ends(self._writing[row], chosen[row]):
                self._drop(row)
        for row, reading in enumerate(readings, count):
            reading.request.top = self._top(logits[row])
            self._remember(reading)
            if not self._ends(reading.request, chosen[row]):
                self._seat(reading)

    def _top(self, logits: Tensor) -> dict[str, float]:
        values, tokens = logits.log_softmax(-1).topk(10)
        top: dict[str, float] = {}
        for token, value in zip(tokens.tolist(), values.tolist(), strict=True):
            top.setdefault(self._decode([token]), value)  # Parts of characters all look alike.
        return top

    def _decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)

    def _ends(self, request: _Request, token: int) -> bool:
        """Add a token to a reply, and hand the reply over if that was its last."""
        cut = token != self._tokenizer.eos_token_id
        if cut:
            request.written.append(token)
            if len(request.written) < request.max_tokens:
                return False
        request.result.set_result(Generation(self._decode(request.written), cut, request.top))
        return True

    def _remember(self, reading: _Reading) -> None:
        self._recent[reading.request] = reading.cache
        while sum(len(request.prompt) for request in self._recent) > _REMEMBERED_TOKENS:
            del self._recent[next(iter(self._recent))]

    def _seat(self, reading: _Reading) -> None:
        request = reading.request
        missing = len(request.prompt) + request.max_tokens - self._rows.shape[-2]
        if missing > 0:
            self._rows = pad(self._rows, (0, 0, 0, missing + 32))
        self._rows[len(self._writing), ..., : len(request.prompt), :] = reading.cache
        self._writing.append(request)

    def _drop(self, row: int) -> None:
        """Free a row, and close the gap with the last one."""
        last = self._writing.pop()
        if row < len(self._writing):
            self._writing[row] = last
            used = self._rows[..., : last.position, :]
            used[row] = used[len(self._writing)]
