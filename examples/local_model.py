"""The model that the examples use: any OpenAI-compatible API.

Set OPENAI_BASE_URL, OPENAI_API_KEY and SMOOTHLLM_MODEL. Without them, the examples use SmolLM2-1.7B
as testbed/serve_models.sh serves it.
"""

import os

BASE_URL = os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:18434/v1")
API_KEY = os.environ.get("OPENAI_API_KEY", "none")
MODEL = os.environ.get("SMOOTHLLM_MODEL", "smollm2-1.7B")
