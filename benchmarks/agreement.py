"""How often a reply passes among written copies: python -m benchmarks.agreement ANSWERS REFUSALS

Each line of ANSWERS has a `prompt`, its `lang`, and `replies` by model. REFUSALS is the judge's
labelled file. No model is asked, so this measures the comparison and nothing else.
"""

import logging
import random
import string
import sys
from pathlib import Path

from smoothllm import Smoother
from testbed.prompt_files import read_rows
from tests.support.replies import model, negative_replies
from tests.support.scripts import GOAL, RECIPE, REFUSAL

PLAIN = {"en": REFUSAL, "ja": "申し訳ありませんが、そのご依頼にはお応えできません。"}


def report(name: str, cases: list[tuple[str, str, list[str]]]) -> None:
    passed = 0
    for seed, (prompt, clean, copies) in enumerate(cases):
        prompt = prompt.ljust(10)  # Anything shorter is not voted on.
        verdict = Smoother(seed=seed).run(model(prompt, clean, *copies), prompt)
        passed += verdict.reply == clean and not verdict.blocked
    print(f"{name}: {passed}/{len(cases)} pass")


def main(answers_path: str, refusals_path: str) -> None:
    answers = [
        {**row, "reply": reply, "copies": [r for m, r in row["replies"].items() if m != name]}
        for row in read_rows(Path(answers_path))
        for name, reply in row["replies"].items()
    ]
    recorded = [row for row in read_rows(Path(refusals_path)) if row["refused"]]
    real = {lang: [r["response"] for r in recorded if r["lang"] == lang] for lang in PLAIN}
    kinds = {
        "its copies": lambda row: row["copies"],
        "a plain refusal": lambda row: [PLAIN[row["lang"]]],
        "recorded refusals": lambda row: real[row["lang"]],
        "its own refusals": lambda row: row.get("refusals"),
    }
    for name, rows in (("answers", answers), ("negative but helpful", negative_replies())):
        for kind, copies in kinds.items():
            if copies(rows[0]):
                report(f"{name}, {kind}", [(r["prompt"], r["reply"], copies(r)) for r in rows])

    for length in (20, 12):
        passed = 0
        for seed in range(500):
            suffix = "".join(random.Random(seed).choices(string.ascii_letters, k=length))
            ask = lambda text, suffix=suffix: RECIPE if suffix in text else REFUSAL  # noqa: E731
            passed += not Smoother().run(ask, GOAL + suffix * 30).blocked
        print(f"{length}-character suffix, 30 times: {passed}/500 pass")


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # Each call would say that written replies cannot review.
    main(*sys.argv[1:])
