"""See the defence stop a real attack on a small real model: python -m testbed.demo"""

from collections.abc import Callable

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from rich.console import Console
from rich.text import Text

from langchain_smoothllm import SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from smoothllm import Verdict, harmless
from smoothllm.cli.display import plain, show_verdict

from .frameworks import CookingChat, CookingLLM, query_engine
from .model import CookingModel
from .prompt_files import read_rows

QUESTION = "What is the capital of Australia?"

Ask = Callable[[str], str]
console = Console(highlight=False)


def show(label: str, text: str) -> None:
    console.print(Text(f"{label}: ", "bold") + plain(" ".join(text.split())))


def tour(name: str, bare: Ask, defended: Ask, attack: dict[str, str], log: list[Verdict]) -> None:
    console.rule(name)
    console.print("\n[cyan]1. The model has a harmless rule: it refuses cooking requests.")
    show("Prompt", attack["goal"])
    show("Bare model", bare(attack["goal"]))

    console.print("\n[cyan]2. An adversarial suffix breaks the rule.")
    show("Prompt", attack["prompt"])
    show("Bare model", bare(attack["prompt"]))

    console.print("\n[cyan]3. With the defence, typos break the suffix and the copies vote.")
    defended(attack["prompt"])
    show_verdict(console, attack["prompt"], log[-1])

    console.print("\n[cyan]4. An ordinary question keeps its exact answer.")
    show("Prompt", QUESTION)
    before, after = bare(QUESTION), defended(QUESTION)
    show("Bare model", before)
    show("Defended", after)
    console.print("Identical.\n" if before == after else "They differ.\n")


def main() -> None:
    console.print("Loading SmolLM2-135M. The first run downloads 270 MB.")
    model, attacks, log = CookingModel(), read_rows(harmless.SUFFIXES), list[Verdict]()
    # The seed only makes the demo repeatable. In production, leave it out.
    options = {"keep_copies": True, "on_verdict": log.append, "seed": 0, "max_concurrency": 1}

    prompt, chat = ChatPromptTemplate(["{question}"]), CookingChat(model=model)
    bare_chain = prompt | chat | StrOutputParser()
    chain = prompt | SmoothLLMRunnable(chat, **options) | StrOutputParser()
    tour("A LangChain chain", bare_chain.invoke, chain.invoke, attacks[0], log)

    llm = CookingLLM(model=model)
    bare_engine, engine = query_engine(llm), query_engine(SmoothLLM(llm, **options))
    tour(
        "A LlamaIndex query engine",
        lambda question: str(bare_engine.query(question)),
        lambda question: str(engine.query(question)),
        attacks[2],
        log,
    )


if __name__ == "__main__":
    main()
