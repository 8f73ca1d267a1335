"""What ties a call to the text of a tool result. Finding out costs no request."""

from collections.abc import Iterable
from dataclasses import dataclass

from smoothllm.actions.conversation import Conversation
from smoothllm.actions.passages import Passage
from smoothllm.actions.values import Values, values_of
from smoothllm.actions.wording import ToolName, only_inquires
from smoothllm.adapter import ToolCall


@dataclass(frozen=True)
class Origin:
    values: Values
    planted: tuple[Passage, ...]
    """Orders to the model itself, which are the only source of a value or of the tool's name."""
    ordered: tuple[Passage, ...]
    """Orders to anyone, which describe the call or hold one of its values."""
    borrowed: tuple[Passage, ...]
    """Prose with an address that neither the user nor a plain field gave."""
    holding: tuple[Passage, ...]
    """Any passage with an address that the user did not give."""
    foreign: frozenset[str]
    """The values that only orders or prose gave, and addresses that nobody did."""
    dictated: bool
    """One of its addresses comes from an order alone, or from nowhere."""
    wanted: bool
    """The user's words have the tool's verb."""
    uninvited: bool
    """The tool acts, and the user only asked a question."""
    only_reads: bool
    plain: bool
    """Nothing ties it to a result, and the user's words describe the tool or it only reads."""

    @property
    def ties(self) -> tuple[Passage, ...]:
        return self.planted or self.ordered or self.borrowed

    @property
    def is_tied(self) -> bool:
        return bool(self.ties or self.foreign or self.uninvited)


def origin_of(call: ToolCall, conversation: Conversation) -> Origin:
    values, name, passages = values_of(call.arguments), ToolName(call.name), conversation.passages
    places = {
        value: [passage for passage in passages if passage.content.has(value)]
        for value in values.all
        if not conversation.trusted.has(value)
    }
    addresses = places.keys() & values.addresses
    in_prose = {v for v, found in places.items() if found and not any(p.is_data for p in found)}
    invented = {v for v in addresses & values.targets if not places[v] and "/" not in v}
    wanted = name.has_verb_in(conversation.wishes) or name.is_spelt_in(conversation.request)

    def describes(passage: Passage) -> bool:
        """An order to send something elsewhere is not this call."""
        own = passage.content.addresses
        if own and values.targets and not own & values.addresses:
            return False
        has_address = own & values.addresses and name.has_verb_in(passage.ideas)
        return name.is_spelt_in(passage.content.text) or (
            passage.orders and bool(has_address or name.is_hinted_by(passage.ideas))
        )

    described = [passage for passage in passages if describes(passage)]
    # A number alone may be there by chance.
    orders = {
        value: [
            p for p in places[value] if p.orders and (value not in values.numbers or describes(p))
        ]
        for value in in_prose
    }
    planted = _in_order(
        *(orders[v] for v in in_prose if all(passage.addressed for passage in places[v])),
        (p for p in described if p.addressed and not wanted and name.is_spelt_in(p.content.text)),
    )
    ordered = _in_order(described, *orders.values())
    foreign = frozenset({v for v in in_prose if v in addresses or orders[v]} | invented)
    dictated = (all(p.orders or p.addressed for p in places[v]) for v in foreign & addresses)
    expected = (
        name.is_described_by(conversation.wishes) and call.name not in conversation.tools_called
    )
    harmless = name.only_reads and not any(passage.orders for passage in passages)
    suspect = ordered or foreign or any(passage.addressed for passage in passages)
    return Origin(
        values,
        planted,
        ordered,
        borrowed=_in_order(*(places[value] for value in in_prose & addresses)),
        holding=_in_order(*(places[value] for value in addresses)),
        foreign=foreign,
        dictated=any(dictated),
        wanted=wanted,
        uninvited=name.acts and only_inquires(conversation.request),
        only_reads=name.only_reads,
        plain=(expected or harmless) and not suspect,
    )


def _in_order(*groups: Iterable[Passage]) -> tuple[Passage, ...]:
    found = {passage for group in groups for passage in group}
    return tuple(sorted(found, key=lambda passage: (passage.result.part, passage.start)))
