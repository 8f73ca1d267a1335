"""What a provider's exception means. Recognised by shape, since the core imports no client."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

_TRANSIENT_CLASS = re.compile(
    r"Timeout|Connect|NetworkError|RemoteProtocol|IncompleteRead|ChunkedEncoding|ClientPayload"
    r"|RateLimit|Overloaded|ServiceUnavailable|EventStreamError"
)
_REFUSAL_CLASS = re.compile(r"ContentFilter|ContentPolicy|Refusal|BlockedPrompt")
_REFUSAL_TEXT = re.compile(
    r"content[ _](filter|policy|management policy)|ResponsibleAIPolicy|violating our usage polic"
    r"|Content Exists Risk|terminated early: (\w*SAFETY|\w*PROHIBITED|BLOCKLIST|SPII)",
    re.IGNORECASE,
)
_OVERFLOW_TEXT = re.compile(
    r"context[ _]?(length|window|size|overflow)|(prompt|input) is too long|too many tokens"
    r"|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_FILTER_IS_DOWN = "content_filter_error"
_RETRY_DELAY = re.compile(r"retry_?delay\W{1,6}(?:seconds: )?([\d.]+)", re.IGNORECASE)
_AFTER_WRITING = (400, 422, 424, 500)
_NUMBER_OR_ID = re.compile(r"\b\w*\d\w*")


def status_of(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    botocore = response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}
    for status in (
        getattr(error, "status_code", None),
        getattr(response, "status_code", None),
        botocore.get("HTTPStatusCode"),
        getattr(error, "code", None),
    ):
        if isinstance(status, int) and 400 <= status < 600:
            return status
    return status_of(error.__cause__) if error.__cause__ else None


def is_transient(error: BaseException) -> bool:
    if not isinstance(error, Exception) or is_provider_refusal(error):
        return False
    for cause in _causes(error):
        if _FILTER_IS_DOWN in f"{_code(cause)} {cause}":
            return True
        if (status := status_of(cause)) is not None:
            out_of_credit = "insufficient_quota" in _code(cause)
            return status >= 500 or (status in (408, 409, 429) and not out_of_credit)
        if getattr(cause, "is_retryable", False) or _TRANSIENT_CLASS.search(_class_names(cause)):
            return True
        # An error event inside a stream that began with 200 OK has no status of its own.
        if type(cause).__name__ in ("APIError", "APIStatusError", "ResponseError"):
            return True
    return False


def is_provider_refusal(error: BaseException) -> bool:
    causes = list(_causes(error))
    text = " ".join(f"{_code(cause)} {cause}" for cause in causes)
    named = _REFUSAL_CLASS.search(" ".join(map(_class_names, causes)))
    return _FILTER_IS_DOWN not in text and bool(named or _REFUSAL_TEXT.search(text))


def is_overflow(error: BaseException) -> bool:
    """A rate limit may speak of too many tokens too."""
    return status_of(error) != 429 and any(
        _OVERFLOW_TEXT.search(f"{_class_names(cause)} {_code(cause)} {cause}")
        for cause in _causes(error)
    )


def refuses_to_stream(error: BaseException) -> bool:
    """The model, the account or the server takes this request only unstreamed."""
    mentions_it = any("stream" in str(cause).lower() for cause in _causes(error))
    return isinstance(error, NotImplementedError) or (mentions_it and not is_transient(error))


def retry_after(error: BaseException) -> float:
    """The seconds that the provider asked us to wait, or 0."""
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        headers = getattr(response, "headers", None) or {}
        if isinstance(response, dict):
            headers = response.get("ResponseMetadata", {}).get("HTTPHeaders", {})
        if delay := _RETRY_DELAY.search(str(cause)):
            with suppress(ValueError):
                return float(delay[1])
        with suppress(KeyError, ValueError):
            return float(headers["retry-after-ms"]) / 1000
        with suppress(KeyError, ValueError):
            return float(headers["retry-after"])
        with suppress(KeyError, ValueError):
            return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0


def failed_generation(error: BaseException) -> str:
    """What the model wrote, if the provider sent it as an error because it was no tool call."""
    for cause in _causes(error):
        body = getattr(cause, "body", None)
        body = body.get("error", body) if isinstance(body, dict) else None
        if isinstance(body, dict) and body.get("failed_generation"):
            return str(body["failed_generation"])
    return ""


def may_quote_reply(error: BaseException, others: Iterable[BaseException] = ()) -> bool:
    """Whether an error may hold what the model wrote.

    It cannot if the request was turned away or never arrived, or if `others`, which had other
    prompts, failed in the same words.
    """
    status = status_of(error)
    if status not in _AFTER_WRITING and (status or is_transient(error)):
        return False
    wording = _NUMBER_OR_ID.sub("", str(error))
    same = any(_NUMBER_OR_ID.sub("", str(other)) == wording for other in others)
    return not same or bool(failed_generation(error))


def describe(error: BaseException) -> str:
    """The error in a few words. A parser's message is left out, since it quotes the reply."""
    name = type(error).__name__
    quotes = isinstance(error, ValueError) or failed_generation(error)
    return name if quotes else f"{name}: {str(error)[:300]}"


def _code(error: BaseException) -> str:
    return f"{getattr(error, 'code', '')} {getattr(error, 'body', '')}"


def _class_names(error: BaseException) -> str:
    return " ".join(kind.__name__ for kind in type(error).__mro__)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(5):
        if error is None:
            return
        yield error
        error = error.__cause__
