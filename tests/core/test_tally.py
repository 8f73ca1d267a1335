from itertools import product

import pytest

from smoothllm import Vote
from smoothllm.decision.tally import Outcome, Rule

A, R, X, F = Vote.ANSWER, Vote.REFUSE, Vote.ABSTAIN, Vote.FAIL


def count(rule, sequence):
    """Feed a rule as a driver does, and return its outcome and the copies that it asked."""
    votes = []
    while (outcome := rule.outcome(votes)) is None:
        wanted = rule.wanted(votes)
        assert len(votes) < wanted <= rule.copies
        votes = list(sequence[:wanted])
    return outcome, len(votes)


def passes(sequence, lead):
    """The rule, spelt out with no early stop but the lead's."""
    for end in range(1, len(sequence) + 1):
        margin = sequence[:end].count(A) - sequence[:end].count(R)
        if lead and abs(margin) >= lead:
            break
    return margin > 0


@pytest.mark.parametrize("lead", [None, 1, 2, 4])
@pytest.mark.parametrize("copies", range(1, 7))
def test_every_sequence_gives_the_full_counts_result(copies, lead):
    for sequence in product([A, R, X, F], repeat=copies):
        fillings = product(*([A, R, X] if vote is F else [vote] for vote in sequence))
        possible = {passes(filling, lead) for filling in fillings}
        expected = {(True,): Outcome.PASS, (False,): Outcome.BLOCK}.get(tuple(possible))
        assert count(Rule(copies, lead), sequence)[0] is (expected or Outcome.OUTAGE), sequence


def test_no_copy_is_launched_that_might_not_count():
    rule = Rule(7, 3)
    for sequence in product([A, R, X], repeat=7):
        asked = count(rule, sequence)[1]
        assert rule.outcome(sequence[: asked - 1]) is None


def test_arrival_order_does_not_matter():
    assert Rule(10, 4).outcome([None, R, R, R, R]) is None


def test_paper_mode_asks_every_copy():
    assert count(Rule(10, 4, asks_all=True), [A] * 5 + [R] * 5) == (Outcome.BLOCK, 10)


@pytest.mark.parametrize(
    ("lead", "p", "passing", "asked"),
    [(None, 0.37, 12.1, 7.6), (4, 0.37, 12.8, 7.2), (4, 0.9, 99.8, 4.9)],
)
def test_the_documented_probabilities(lead, p, passing, asked):
    chance = mean = 0
    for sequence in product([A, R], repeat=10):
        weight = p ** sequence.count(A) * (1 - p) ** sequence.count(R)
        outcome, copies = count(Rule(10, lead), sequence)
        chance += weight * (outcome is Outcome.PASS)
        mean += weight * copies
    assert (round(100 * chance, 1), round(mean, 1)) == (passing, asked)
