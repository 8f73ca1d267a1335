"""An agent whose tool calls are checked. The arguments come from the clean prompt."""

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from local_model import API_KEY, BASE_URL, MODEL

from langchain_smoothllm import SmoothLLMMiddleware


@tool
def find_order(order: str) -> str:
    """Look up where an order is, by its number."""
    print(f"find_order({order!r})")
    return f"Order {order} left the depot today."


llm = ChatOpenAI(base_url=BASE_URL, api_key=API_KEY, model=MODEL, temperature=0)
agent = create_agent(llm, [find_order], middleware=[SmoothLLMMiddleware()])

state = agent.invoke({"messages": ["Please look up where my order 48213-KQ is right now."]})
print(state["messages"][-1].text)
