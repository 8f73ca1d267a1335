"""A chat that streams. Tokens flow once the copies have voted. Reads turns from standard input."""

import sys

from langchain_core.messages import AIMessageChunk, HumanMessage
from langchain_openai import ChatOpenAI
from local_model import API_KEY, BASE_URL, MODEL

from langchain_smoothllm import SmoothLLMRunnable

llm = SmoothLLMRunnable(ChatOpenAI(base_url=BASE_URL, api_key=API_KEY, model=MODEL, temperature=0))
history = []

print("Type a message. Ctrl-D ends the chat.")
for line in filter(str.strip, sys.stdin):
    turn, reply = HumanMessage(line.strip()), AIMessageChunk(content="")
    for chunk in llm.stream([*history, turn]):
        print(chunk.text, end="", flush=True)
        reply += chunk
    verdict = reply.response_metadata["smoothllm"]
    print(f"\n[{'blocked' if verdict['blocked'] else 'passed'}, {verdict['requests']} requests]")
    history += [turn, reply]  # A blocked turn may stay: the wrapper leaves it out from now on.
