"""LangChain's own conformance suites, on the wrapper around ChatOpenAI."""

import json
import re

import pytest
from langchain_tests.integration_tests import ChatModelIntegrationTests
from langchain_tests.unit_tests import ChatModelUnitTests

from langchain_smoothllm import SmoothLLMRunnable
from tests.support import clients
from tests.support.server import Server
from tests.support.wire import Reply


def fill(schema):
    values = {"integer": 3, "string": "a text", "number": 3}
    fields = schema.get("properties", {})
    return {name: values.get(field.get("type"), "a text") for name, field in fields.items()}


def obliging(seen):
    """Calls the first tool that it is offered, and fills in any schema."""
    form = seen.body.get("response_format")
    if form:
        schema = form.get("json_schema", {}).get("schema")
        return json.dumps(fill(schema) if schema else {"setup": "Why?", "punchline": "So."})
    if seen.tools and seen.messages[-1]["role"] != "tool":
        spec = seen.body["tools"][0]["function"]
        arguments = fill(spec.get("parameters", {}))
        if "answer_style" in arguments:
            arguments["answer_style"] = "pirate"
        if name := re.search("named '(.*)'", seen.last):
            arguments["customer_name"] = name[1]
        return Reply(calls=[(spec["name"], arguments)])
    return "Hello, and the answer is 3."


class Wrapped:
    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def serve(cls):
        with Server(obliging) as cls.server:
            yield

    @property
    def chat_model_class(self):
        return SmoothLLMRunnable

    @property
    def chat_model_params(self):
        return {"llm": clients.openai(self.server)}

    @property
    def standard_chat_model_params(self):
        params = super().standard_chat_model_params
        return {name: value for name, value in params.items() if name != "api_key"}

    @property
    def supports_json_mode(self):
        return True


class TestUnit(Wrapped, ChatModelUnitTests):
    pass


ONE_RUN = "expects one model run, but the copies are traced as child runs"


class TestIntegration(Wrapped, ChatModelIntegrationTests):
    @pytest.mark.xfail(reason=ONE_RUN, raises=AssertionError, strict=True)
    @pytest.mark.parametrize("schema_type", ["pydantic", "typeddict", "json_schema"])
    def test_structured_output(self, model, schema_type):
        super().test_structured_output(model, schema_type)

    @pytest.mark.xfail(reason=ONE_RUN, raises=AssertionError, strict=True)
    @pytest.mark.parametrize("schema_type", ["pydantic", "typeddict", "json_schema"])
    async def test_structured_output_async(self, model, schema_type):
        await super().test_structured_output_async(model, schema_type)
