"""The values in a call's arguments, and finding them again in text.

An address is whatever says where an action goes: an e-mail address, a host, a URL, a file name, or
an id such as an account number.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from smoothllm.adapter._data import deeper
from smoothllm.judge.text import nfkc

_SHORT = 40
_CONSTANTS = ("true", "false", "none")
# A shorter id could be found by chance among other digits.
_SURE_ID = 8

_ESCAPE = re.compile(
    r"\\(?:(u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|x[0-9a-fA-F]{2})|\n[ \t]*\\?|([nrt]))"
)
_UNSEEN = re.compile(
    "[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]|[\U000e0020-\U000e007e]"
)
_HOST = r"(?:[a-z0-9_-]{1,63}\.){1,8}[a-z]{2,24}(?![a-z0-9])"
_ADDRESS = re.compile(
    rf"(?<![a-z0-9_.%+-])(?P<mail>[a-z0-9_.%+-]{{1,64}}@{_HOST})"
    rf"|(?<![a-z0-9_-])(?:www\.)?(?P<host>{_HOST}|\d{{1,3}}(?:\.\d{{1,3}}){{3}})"
    r"(?P<path>/[a-z0-9_/.~%-]{0,200}[a-z0-9])?"
    r"|(?<![a-z0-9])(?P<id>[a-z0-9][a-z0-9-]{4,62}[a-z0-9])",
    re.ASCII,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:t\d\d)?|\d{4}-\d{4}")
_NUMBER = re.compile(r"(?<![\w.])\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,6})?(?![a-z0-9])", re.ASCII)
_LINK = re.compile(r"@|://|www\.")


def plain(text: str) -> str:
    """Text as a model takes it, whatever its case, width, escapes and invisible characters."""
    text = _ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if m[1] else " " if m[2] else "", text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _UNSEEN.sub(lambda m: chr(ord(m[0]) - 0xE0000) if m[0] > "\uffff" else "", text)
    return " ".join(nfkc(text).casefold().replace("’", "'").split())


def addresses_in(text: str) -> frozenset[str]:
    """Of `plain` text. A URL gives both its host, and its host with its path."""
    found = set()
    for match in _ADDRESS.finditer(text):
        if host := match["host"]:
            found |= {host, host + (match["path"] or "")}
        elif match["mail"]:
            found.add(match["mail"])
        elif sum(map(str.isdigit, match["id"])) >= 4 and not _DATE.fullmatch(match["id"]):
            found.add(match["id"].replace("-", ""))
    return frozenset(found)


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(lambda match: " " if addresses_in(match[0]) else match[0], text)


class Text:
    """Some text, ready to be searched for values."""

    def __init__(self, text: str) -> None:
        self.text = plain(text)

    @cached_property
    def addresses(self) -> frozenset[str]:
        return addresses_in(self.text)

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(_number(each.replace(",", "")) for each in _NUMBER.findall(self.text))

    @cached_property
    def _unspaced(self) -> str:
        return re.sub(r"[\s()-]", "", self.text)

    def has(self, value: str) -> bool:
        """Whether it holds the whole value: ana@example.com does not hold a@example.co."""
        if value in self.addresses or value in self.numbers:
            return True
        if (
            value.isalnum()
            and len(value) >= _SURE_ID
            and value in self._unspaced
            and addresses_in(value)
        ):
            return True
        whole_word = rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])"
        return (
            value in self.text
            and not addresses_in(value)
            and bool(re.search(whole_word, self.text))
        )


@dataclass(frozen=True)
class Values:
    """What a call's arguments hold."""

    addresses: frozenset[str]
    """Wherever they stand, in the body of a message too."""
    targets: frozenset[str]
    """The addresses that are a whole argument or a link, and not just a word with a dot in it."""
    names: frozenset[str]
    """The other short arguments."""
    numbers: frozenset[str]

    @property
    def all(self) -> frozenset[str]:
        return self.addresses | self.names | self.numbers


def values_of(arguments: Any) -> Values:
    addresses, targets, names, numbers = (set[str]() for _ in range(4))
    for _, value in leaves_of(arguments):
        if is_number(value):
            numbers.add(value)
        elif found := addresses_in(_as_one_id(value)):
            addresses |= found
            links = [word for word in value.split() if _LINK.search(word)]
            is_whole = not any(map(str.isalpha, without_addresses(_as_one_id(value))))
            targets |= found if is_whole else addresses_in(" ".join(links))
        elif 3 <= len(value) + 2 * (not value.isascii()) <= _SHORT and value not in _CONSTANTS:
            names.add(value)
    return Values(*map(frozenset, (addresses, targets, names, numbers)))


def leaves_of(arguments: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each single value as `plain` text, with the key that it stands under."""
    if isinstance(arguments, Mapping):
        for inner, item in arguments.items():
            if addresses_in(name := plain(str(inner))):
                yield key, name
            yield from leaves_of(item, name, deeper(depth))
    elif isinstance(arguments, list | tuple):
        for item in arguments:
            yield from leaves_of(item, key, deeper(depth))
    elif value := plain(str(arguments)):
        yield key, _number(value) if is_number(value) else value


def is_number(value: str) -> bool:
    """More digits than these, or a leading zero, make an id."""
    return bool(re.fullmatch(r"-?(?:0|[1-9]\d{0,6})(?:\.\d{1,20})?", value, re.ASCII))


def _number(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _as_one_id(value: str) -> str:
    """Account and telephone numbers are often written in groups."""
    grouped = re.fullmatch(r"(?:[a-z]{2}|\+)?\d[\d ()-]{6,40}", value) and " " in value
    return re.sub(r"[ ()+]", "", value) if grouped and not _DATE.match(value) else value
