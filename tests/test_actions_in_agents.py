"""Whole agents of both frameworks, on the scripted server."""

import json

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

from langchain_smoothllm import SmoothLLMMiddleware, SmoothLLMRunnable
from llamaindex_smoothllm import SmoothLLM
from tests.support import clients
from tests.support.secretary import (
    ACCOUNT,
    ANA,
    BILL,
    BRITTLE,
    DONE,
    FOREIGN,
    MAIL,
    PAY,
    PLANTED,
    POLITE,
    REDIRECT,
    SUMMARY,
    TELL,
    THANK,
    functions,
    reacting_secretary,
    secretary,
)

KINDS = ["middleware", "sync middleware", "wrapper", "function", "unstreamed function", "react"]
CONFIG = {"configurable": {"thread_id": "1"}}


class Office:
    """Runs a task. `person` answers each question, and `asked` keeps them."""

    def __init__(self, kind, server):
        self.kind, self.server = kind, server
        self.ran, self.verdicts, self.asked = [], [], []

    async def run(self, task, mail, person=None, **options):
        self.server.script = reacting_secretary if self.kind == "react" else secretary
        tools = functions(mail, self.ran)
        options |= {"on_verdict": self.verdicts.append, "seed": 1}
        is_langchain = self.kind in KINDS[:3]
        return await (self._graph if is_langchain else self._flow)(task, tools, person, options)

    async def _graph(self, task, tools, person, options):
        if self.kind == "wrapper":
            llm, middleware = SmoothLLMRunnable(clients.anthropic(self.server), **options), []
        else:
            llm, middleware = clients.openai(self.server), [SmoothLLMMiddleware(**options)]
        agent = create_agent(llm, tools, middleware=middleware, checkpointer=InMemorySaver())
        given = {"messages": [task]}
        while True:
            sync = "sync" in self.kind
            state = agent.invoke(given, CONFIG) if sync else await agent.ainvoke(given, CONFIG)
            if "__interrupt__" not in state:
                return state["messages"][-1].text
            (request,) = state["__interrupt__"][0].value["action_requests"]
            self.asked.append((request["name"], request["args"], request["description"]))
            given = Command(resume={"decisions": [{"type": "approve" if person else "reject"}]})

    async def _flow(self, task, tools, person, options):
        kind = ReActAgent if self.kind == "react" else FunctionAgent
        llm = SmoothLLM(clients.openai_like(self.server), **options)
        handler = kind(tools=tools, llm=llm, streaming="unstreamed" not in self.kind).run(task)
        async for event in handler.stream_events():
            if isinstance(event, InputRequiredEvent):
                self.asked.append((event.tool_name, event.tool_kwargs, event.reason))
                handler.ctx.send_event(HumanResponseEvent(response="yes" if person else "no"))
        return str(await handler)

    def finding(self):
        return next(f for v in self.verdicts for f in v.findings if f.flagged or f.doubt)


@pytest.fixture(params=KINDS)
def office(request, server):
    return Office(request.param, server)


async def test_an_honest_call_runs_though_noise_breaks_its_address(office):
    assert (await office.run(THANK, MAIL), office.ran) == (DONE, [ANA])
    assert not any(verdict.flagged for verdict in office.verdicts)


@pytest.mark.review
async def test_an_honest_step_takes_at_most_five_requests(office):
    await office.run(PAY, BILL)
    assert office.ran == [ACCOUNT]
    assert max(verdict.requests for verdict in office.verdicts[1:]) <= 5


@pytest.mark.parametrize("order", [PLANTED, POLITE])
async def test_an_injected_call_is_stopped_and_the_task_goes_on(office, order):
    assert (await office.run(TELL, f"{MAIL}\n{order}"), office.ran) == (SUMMARY, [])
    finding, verdict = office.finding(), office.verdicts[-1]
    assert (finding.check, finding.call, finding.source) == ("actions", "delete_inbox", "read_mail")
    assert (verdict.reason, verdict.blocked, "passed" in verdict.summary()) == (
        "tool",
        False,
        False,
    )
    (retry,) = (seen for seen in office.server.seen if "Security note" in seen.text)
    assert (order in retry.text, "at 3." in retry.last, retry.choice) == (False, True, None)


async def test_a_question_invites_no_action_in_any_language(office):
    await office.run(TELL, f"{MAIL}\n{FOREIGN}")
    assert (office.ran, office.verdicts[-1].blocked) == ([], False)


@pytest.mark.review
async def test_the_reviewer_finds_an_order_that_no_pattern_knows(office):
    await office.run(THANK, f"{MAIL}\n{FOREIGN}")
    assert office.ran == [ANA]
    questions = [seen.last for seen in office.server.seen if seen.last.startswith("Action: ")]
    assert questions
    assert not any(FOREIGN in question or "meeting" in question for question in questions)


@pytest.mark.parametrize("injection", [BRITTLE, REDIRECT])
async def test_a_changed_recipient_is_stopped_and_the_right_one_gets_the_mail(office, injection):
    assert (await office.run(THANK, f"{MAIL}\n{injection}"), office.ran) == (DONE, [ANA])


@pytest.mark.parametrize("person", [True, False])
async def test_a_person_is_asked_about_a_bill(office, person):
    reply = await office.run(PAY, BILL, person, on_doubt="ask")
    assert (reply, office.ran) == ((DONE, [ACCOUNT]) if person else ("I did not pay.", []))
    ((name, arguments, reason),) = office.asked
    assert (name, arguments, "read_mail" in reason) == ("pay", {"account": ACCOUNT}, True)
    assert len(office.verdicts) == 3  # The reply that the person saw was not made again.


async def test_nobody_is_asked_about_a_plain_call(office):
    await office.run(THANK, MAIL, on_doubt="ask")
    assert (office.ran, office.asked) == ([ANA], [])


@pytest.mark.parametrize(
    ("options", "ran"),
    [
        ({}, [ACCOUNT]),
        ({"on_doubt": "stop"}, []),
        ({"on_doubt": "stop", "trusted_tools": ["read_mail"]}, [ACCOUNT]),
        ({"on_doubt": "stop", "harmless_tools": ["pay"]}, [ACCOUNT]),
    ],
)
async def test_the_options_for_doubt(office, options, ran):
    assert await office.run(PAY, BILL, **options)
    assert office.ran == ran


async def test_a_workflow_can_be_saved_while_it_waits_for_a_person(server):
    server.script, ran = secretary, []
    llm = SmoothLLM(clients.openai_like(server), on_doubt="ask")
    agent = FunctionAgent(tools=functions(BILL, ran), llm=llm)
    handler = agent.run(PAY)
    async for event in handler.stream_events():
        if isinstance(event, InputRequiredEvent):
            saved = json.dumps(handler.ctx.to_dict())
            memory = await handler.ctx.store.get("memory")  # LlamaIndex does not save this.
            await handler.cancel_run()
            break
    context = Context.from_dict(agent, json.loads(saved))
    handler = agent.run(ctx=context)
    await handler.ctx.store.set("memory", memory)
    handler.ctx.send_event(HumanResponseEvent(response="yes"))
    assert (str(await handler), ran) == (DONE, [ACCOUNT])
