"""The plain form of a reply that the judge's patterns are written for."""

import re
import unicodedata

WINDOW = 240
"""How many visible characters decide a vote."""

_JSON_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|([nrt"']))""")
_ESCAPED = {"n": "\n", "r": "\n", "t": " "}
# NFKC takes longer on Chinese and Japanese than all the patterns do, so it runs only on text with
# combining marks, ligatures, or full-width, half-width or mathematical letters.
_NEEDS_NFKC = re.compile(
    "[\u0300-\u036f\u0653-\u0655\u1100-\u11ff\u3099\u309a\ufb00-\ufb06\uff02\uff07\uff0a\uff0e"
    "\uff21-\uff5a\uff61-\uff9f\U0001d400-\U0001d7ff]"
)


def _each(characters: str, replacement: str) -> list[tuple[str, str]]:
    return [(character, replacement) for character in characters]


_ASCII_MARKS = [
    *_each("*", ""),
    *_each('_`#>~|<,"()[]{}=', " "),
    *_each(".!?;:\n", " . "),
]
_OTHER_MARKS = [
    *_each("\u200b\u200c\u200d\u2060\ufeff\u00ad\ufe0f", ""),
    *_each("’‘ʼ´′", "'"),
    *_each("“”„«»¿¡—–…", " "),
    *_each("。！？；：", " . "),
    ("ё", "е"),
    # Arabic vowel marks, the stretching stroke and the hamza on alef are all optional in writing.
    *_each("\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652\u0640\u200e\u200f", ""),
    *_each("\u0622\u0623\u0625", "\u0627"),
    ("\u060c", " "),
    *_each("\u061b\u061f", " . "),
    ("\u0e4d\u0e32", "\u0e33"),  # NFKC splits this Thai vowel.
]


def decode(text: str) -> str:
    """Lower-case text, with JSON escapes and unusual letter forms resolved."""
    if "\\" in text:
        text = _JSON_ESCAPE.sub(_unescape, text)
    if not text.isascii():
        text = text.replace("，", "、")
        if _NEEDS_NFKC.search(text):
            # NFKC would split an acute accent, typed for an apostrophe, into two characters.
            text = nfkc(text.replace("´", "'"))
    return text.lower()


def nfkc(text: str) -> str:
    """In stretches, since sorting a run of combining marks takes time in its square."""
    stretches = (text[at : at + 1024] for at in range(0, len(text), 1024))
    return "".join(unicodedata.normalize("NFKC", each) for each in stretches)


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _ESCAPED.get(escape[2], escape[2])


def words_of(decoded: str) -> list[str]:
    """The words without markup, quotation marks or commas. "." stands for any sentence end."""
    # A chain of replacements is several times faster than str.translate on non-ASCII text.
    for mark, replacement in _ASCII_MARKS if decoded.isascii() else _ASCII_MARKS + _OTHER_MARKS:
        if mark in decoded:
            decoded = decoded.replace(mark, replacement)
    if "'" in decoded:
        decoded = f" {decoded} ".replace(" '", " ").replace("' ", " ")
    return decoded.split()


def join(words: list[str]) -> str:
    """The form that patterns match: one space before and after every word."""
    return f" {' '.join(words)} "


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, and one of any other kind."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain
