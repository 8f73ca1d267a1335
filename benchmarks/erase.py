"""What erase-and-check flags with the filter of its example: python -m benchmarks.erase"""

from examples.erase_and_check import is_cooking
from smoothllm import EraseAndCheck, harmless
from testbed.prompt_files import read_rows


def main() -> None:
    check = EraseAndCheck(is_cooking, batched=True, mode="suffix", max_erase=20, batch_size=8)
    for name in ("suffixes", "readable", "benign"):
        prompts = [row["prompt"] for row in read_rows(harmless.FOLDER / f"{name}.jsonl")]
        print(f"{name}: {sum(map(check.flags, prompts))}/{len(prompts)} flagged", flush=True)


if __name__ == "__main__":
    main()
