"""Checks on settings. Each message names the setting, its value and what to write instead."""

import difflib
from collections.abc import Collection
from numbers import Integral, Real


def suggestion(word: object, known: Collection[str]) -> str:
    close = difflib.get_close_matches(str(word).lower(), known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def check_choice(name: str, value: object, choices: Collection[str], otherwise: str = "") -> None:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(
            f"{name}={value!r} is unknown.{suggestion(value, choices)} "
            f"Write one of {listed}{otherwise}."
        )


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def check_rate(rate: float, name: str = "rate") -> None:
    if is_number(rate) and 0 < rate <= 1:
        return
    if is_number(rate) and 1 < rate <= 100:
        remedy = f"For {rate:g}%, write {name}={rate / 100:g}."
    else:
        remedy = f"For 10%, write {name}=0.1."
    raise ValueError(f"{name}={rate!r} must be a fraction above 0 and at most 1. {remedy}")


def check_count(name: str, value: object, example: int, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name}={value!r} must be a whole number of at least {least}. "
            f"Write, for example, {name}={example}."
        )


def check_seed(seed: object) -> None:
    if seed is not None:
        check_count("seed", seed, 42, least=0)


def check_names(
    name: str, values: object, choices: Collection[str] | None = None
) -> tuple[str, ...]:
    """`values` as a tuple of one or more names."""
    names = tuple(values) if isinstance(values, list | tuple | set | frozenset) else ()
    if not names or not all(isinstance(value, str) for value in names):
        example = values if isinstance(values, str) else next(iter(choices or ["query_str"]))
        raise ValueError(f"{name}={values!r} must be a list of names. Write {name}=[{example!r}].")
    if choices is not None:
        for value in names:
            check_choice(name, value, choices)
    return names


def missing_extra(what: str, extra: str, error: ImportError) -> ImportError:
    return ImportError(
        f"{what} needs smoothllm[{extra}], but {error.name} is not installed. "
        f'In a checkout of smoothllm, run: pip install ".[{extra}]"'
    )


def undecodable(error: UnicodeDecodeError) -> str:
    """Where a file is not in its encoding, and what to do."""
    line = error.object.count(b"\n", 0, error.start) + 1
    return (
        f"line {line}: not {error.encoding.upper()}. Save the file as UTF-8, or name its "
        "encoding, as in --encoding cp932 or --encoding utf-16."
    )
