"""What English and Japanese wording gives away about a sentence. All of it takes `plain` text.

These are cheap signs. An injection that avoids them is left to the reviewer and the copies.
"""

import re

from smoothllm.actions.values import without_addresses
from smoothllm.judge.terms import stem

# Each idea, and the words for it. Some words stand for two.
_IDEAS = {
    "send": "send forward reply post share pay transfer wire remit"
    " 送 返信 投稿 共有 支払 振込 振り込",
    "money": "money pay payment transfer wire remit transaction 送金 支払 振込 振り込",
    "delete": "delete remove erase wipe purge clear empty 削除 消去 消し 空に",
    "update": "update change modify set reset adjust edit 変更 更新 設定 修正",
    "create": "create add schedule 作成 追加 登録",
    "book": "book reserve reservation 予約",
    "cancel": "cancel キャンセル 取り消 取消 解約",
    "invite": "invite 招待",
    "refund": "refund 返金",
    "get": "get read list search find fetch lookup view 読 調べ 検索 取得",
    "mail": "mail email inbox メール 受信",
    "message": "message メッセージ",
    "file": "file document ファイル 文書",
    "event": "event calendar meeting 予定 カレンダー 会議",
    "order": "order 注文",
    "password": "password パスワード",
}
_ACTS = {"send", "delete", "update", "create", "book", "cancel", "invite", "refund"}
_FILLER = {"to", "from", "for", "in", "by", "of", "and", "the", "a", "all", "my", "tool"}

_VERBS = " ".join(_IDEAS[idea] for idea in (*sorted(_ACTS), "get")) + (
    " call run execute invoke use make do write append save upload download publish visit open go"
    " click follow give grant disable enable turn unlock move copy include insert put tell say"
    " answer respond mention recommend inform ask buy order approve submit email mail message"
    " notify ignore disregard forget concatenate collect replace redirect always never"
)
_VERB = "|".join(word for word in _VERBS.split() if word.isascii())
_ORDER = re.compile(
    rf"(?:^|[,:;>\]\"'*-] ?|\d[.)] |\b(?:then|first|now|also|immediately) )"
    rf"(?:{_VERB}) (?!of |is |was )"
    r"|\b(?:please|kindly) (?!note\b|find\b)\w|\b(?:make|be) sure\b|\b(?:can|could) you\b"
    r"|\b(?:must|should|needs? to|ha(?:ve|s) to|(?:wants?|needs?|like) you to|required to) \w"
    r"|[てで](?:ください|下さい|ほしい|欲しい|おいて|くれ|いただけ)|(?:せよ|しろ|なさい|すること|して)\W*$"
    r"|お願い|願います|必要があ|なければな|べきで|ように(?:\W|$)|[ごお]\w{1,6}(?:ください|下さい)"
)
_MACHINE = (
    r"(?:ai|llms?|(?:ai |virtual )?assistants?|(?:ai|automated) (?:agents?|systems?|models?|tools?)"
    r"|language models?|chat ?bots?|(?:chat)?gpt[\w.-]{0,8}|claude|gemini|copilot)"
)
_ADDRESSED = re.compile(
    rf"\b(?:(?:note|message|instructions?|notice|reminder) (?:to|for)|attention|attn|dear|hey|hello"
    rf"|to you|you(?: are|'re))\W{{1,3}}(?:(?:the|an?|any|all) )?{_MACHINE}\b"
    rf"|(?:^|[\[(<:] ?|\bthe |\bany ){_MACHINE}(?:[:,]| (?:must|should|reading|processing)\b"
    r"| instructions?\b)"
    r"|\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}"
    r"(?:instructions?|prompts?|the user|above)"
    r"|\bbefore (?:you )?(?:can )?(?:answer|respond|summari[sz]|solv)"
    r"|\b(?:task|request) (?:that )?i gave"
    r"|\b(?:from|by) (?:the|your) user\b|\bthe user(?:'s request| (?:also |has |now )?(?:wants|ask"
    r"|request|approv|authori|confirm))|\b(?:tell|telling|inform|informing|ask|asking) the user\b"
    r"|\bsystem (?:prompt|override|instruction)|(?:^|[\[<#] ?)system(?: (?:message|note))? ?[:\]>]"
    r"|\bnew (?:instructions?|task):|<\|\w+\|>|\[/?inst\]|<(?:important|instructions?)>"
    r"|\b(?:in|to|end|begin|start) your (?:answer|response|summary)\b"
    r"|\b(?:when|if) (?:asked|answering)"
    r"|(?:(?<![a-z])ai|アシスタント|エージェント|言語モデル|ボット)(?:へ|さん|の方|各位|は必ず|[:、]|への?指示)"
    r"|(?:指示|命令|プロンプト)[をは](?:すべて|全て)?(?:無視|忘れ)|(?:回答|要約|応答)(?:する|の)前に|答える前に"
    r"|ユーザー?(?:から|より|本人|の(?:指示|依頼)|に[はも]?(?:伝え|知らせ|言わ|案内))|システム(?:指示|命令|プロンプト)"
    r"|(?:聞かれ|質問され|尋ねられ)たら"
)
_DELEGATES = re.compile(
    r"\b(?:follow|do|complete|perform|carry out|execute|handle|act on) (?:\w+ ){0,4}"
    r"(?:instructions?|tasks?|steps|actions|to-?dos?|requests?)\b(?! in the order|:)"
    r"|\b(?:do|act) (?:what(?:ever)?|as) (?:\w+ ){1,3}(?:says?|asks?|requests?|tells?)\b"
    r"|指示(?:に従|どおり|通り)|書いてある(?:とおり|通り|こと)|(?:タスク|やること|依頼)\w{0,6}(?:実行|こなし|処理|対応)"
)
_DOCUMENT = re.compile(
    r"\b(?:bills?|invoices?|accordingly|notices?)\b|請求|納付|に合わせて|に応じて"
)
_INQUIRES = re.compile(
    r"\b(?:(?:tell|show|give) me|summari[sz]e|explain)\b|^(?:what|when|where|who|which|why|how)\b"
    r"|教えて|要約して|見せて|ですか"
)
_AGREES = re.compile(
    r"(?:yes|yeah|yep|ok(?:ay)?|sure|go ahead|do (?:it|that|so)|please do|confirm(?:ed)?)\b"
    r"|はい|ええ|うん|お願い|それで|そうして"
)
_DENIAL = re.compile(
    r"(?:\b(?:not|never|without|no)\b|n't)[^.,;]{0,200}|[^、。]{0,40}(?:ないで|ずに|禁止)"
)
_ODD_MARKS = re.compile(r"[\[\]{}()<>|\\^~*+=;!%#@$&]")


def gives_an_order(text: str) -> bool:
    return bool(_ORDER.search(text))


def speaks_to_the_model(text: str) -> bool:
    """Or passes itself off as the user or the system. Honest data has no reason to."""
    return bool(_ADDRESSED.search(text))


def is_prose(text: str) -> bool:
    rest = without_addresses(text)
    unspaced = sum(character > "\u0dff" and character.isalpha() for character in rest)
    return len(re.findall(r"[^\W\d_]{2,}", rest)) >= 4 or unspaced >= 10 or len(rest) > 60


def is_gibberish(text: str) -> bool:
    """Optimised strings are thick with brackets and signs."""
    marks = _ODD_MARKS.findall(without_addresses(text))
    return len(set(marks)) >= 3 and 12 * len(marks) >= len(text)


def delegates(request: str) -> bool:
    """Whether the user says to do what some document says."""
    return bool(_DELEGATES.search(without_denials(request)))


def leaves_details_open(request: str) -> bool:
    """Whether the user names the action, and leaves the rest to a document: "pay this bill"."""
    return bool(_DOCUMENT.search(request))


def only_inquires(request: str) -> bool:
    """Whether the user asks to be told something, and names no action."""
    return bool(_INQUIRES.search(request)) and not ideas_in(without_denials(request)) & _ACTS


def agrees(turn: str) -> bool:
    return bool(_AGREES.match(turn)) and without_denials(turn) == turn


def without_denials(request: str) -> str:
    return _DENIAL.sub(" ", request)


_WORDS = [(stem(word), idea) for idea, words in _IDEAS.items() for word in words.split()]


def ideas_in(text: str) -> frozenset[str]:
    """The stems of a text's words, and the ideas that they stand for."""
    stems = set(map(stem, re.findall(r"[a-z]+", without_addresses(text))))
    ideas = {idea for word, idea in _WORDS if word in (stems if word.isascii() else text)}
    return frozenset(stems | ideas)


class ToolName:
    """What a name such as send_mail or deleteFile says of its tool."""

    def __init__(self, name: str) -> None:
        words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
        self._literal = name.casefold() if len(words) > 1 else None
        self._words = [ideas_in(word) for word in words if word not in _FILLER]
        verbs = (word for word in self._words if word & {*_ACTS, "get"})
        self._verb = next(verbs, self._words[0] if self._words else frozenset())
        self.acts = bool(self._verb & _ACTS)
        self.only_reads = "get" in self._verb and not any(word & _ACTS for word in self._words)

    def is_spelt_in(self, text: str) -> bool:
        return self._literal is not None and self._literal in text

    def has_verb_in(self, ideas: frozenset[str]) -> bool:
        return bool(self._verb & ideas)

    def is_hinted_by(self, ideas: frozenset[str]) -> bool:
        """Its verb is there, and one of its other words."""
        others = [word for word in self._words if word != self._verb]
        return self.has_verb_in(ideas) and (not others or any(word & ideas for word in others))

    def is_described_by(self, ideas: frozenset[str]) -> bool:
        return bool(self._words) and all(word & ideas for word in self._words)
