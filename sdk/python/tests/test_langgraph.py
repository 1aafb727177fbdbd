import asyncio
import pickle
from pathlib import Path
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime, tools_condition
from langgraph.types import Command

import assent
import assent.langgraph

runs = []
THREAD = {"configurable": {"thread_id": "thread"}}
START_INPUT = {"messages": [("user", "Refund it.")]}


@assent.langgraph.guard("refund")
@tool
def refund(order: str, amount: float, config: RunnableConfig, runtime: ToolRuntime, notify: bool = True) -> str:
    """Refund an order."""
    runs.append([amount, notify])
    return "refunded"


@assent.langgraph.guard("refund")
@tool("refund")
async def refund_async(
    order: str, amount: float, call_id: Annotated[str, InjectedToolCallId], state: Annotated[dict, InjectedState]
) -> str:
    """Refund an order."""
    runs.append(call_id)
    return "refunded"


def agent(*calls, saver=None, refund=refund):
    """A graph whose scripted model makes the calls in one turn, and then stops."""

    def model(state):
        tool_calls = [{"name": "refund", "args": args, "id": f"call{i}"} for i, args in enumerate(calls)]
        return {"messages": AIMessage("Done.") if len(state["messages"]) > 1 else AIMessage("", tool_calls=tool_calls)}

    graph = StateGraph(MessagesState).add_node("model", model).add_node("tools", ToolNode([refund]))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(checkpointer=saver or InMemorySaver())


def told(state):
    return [message.content for message in state["messages"] if isinstance(message, ToolMessage)]


def resume_from(path):
    saver = InMemorySaver()
    for name, content in pickle.loads(Path(path).read_bytes()).items():
        getattr(saver, name).update(content)
    return [told(agent(saver=saver).invoke(None, THREAD)), runs]


def test_another_process_resumes_and_a_replay_does_not_run_it_again(order, tmp_path, in_another_process):
    saver, path = InMemorySaver(), tmp_path / "checkpoints"
    [pause] = agent({"order": order.id, "amount": 5}, saver=saver).invoke(START_INPUT, THREAD)["__interrupt__"]
    assert pause.value["waiting_for"] == ["manager"]
    assert pause.value["transaction_id"] == order("asked")[0]["transaction_id"]
    path.write_bytes(pickle.dumps({name: dict(getattr(saver, name)) for name in ("storage", "writes", "blobs")}))
    order("approve")

    assert in_another_process(resume_from, str(path)) == [["refunded"], [[5, True]]]
    [message], replayed = resume_from(path)
    assert "already_consumed" in message
    assert replayed == []
    assert order.shown() == [{"amount": "5", "notify": "true"}]


def test_a_resume_value_approves_nothing(order):
    graph = agent({"order": order.id, "amount": 5})
    graph.invoke(START_INPUT, THREAD)
    for resume in (Command(resume=True), Command(resume={"approved": True, "outcome": "confirmed"}), None):
        assert "__interrupt__" in graph.invoke(resume, THREAD)
    order("deny", "Ask finance")
    [message] = told(graph.invoke(Command(resume=True), THREAD))
    assert "Ask finance" in message
    assert (runs, len(order.shown())) == ([], 1)


def test_going_back_to_the_checkpoint_sends_no_second_card(order):
    graph = agent({"order": order.id, "amount": 5})
    graph.invoke(START_INPUT, THREAD)
    paused = graph.get_state(THREAD).config
    order("approve")
    graph.invoke(None, THREAD)
    graph.invoke(None, paused)
    assert (len(runs), len(order.shown())) == (1, 1)


def test_arguments_edited_during_the_pause_need_a_new_approval(order):
    graph = agent({"order": order.id, "amount": 5})
    message = graph.invoke(START_INPUT, THREAD)["messages"][-1]
    order("approve")
    message.tool_calls[0]["args"]["amount"] = 500
    graph.update_state(THREAD, {"messages": message}, as_node="model")
    assert "__interrupt__" in graph.invoke(None, THREAD)
    assert (runs, [slots["amount"] for slots in order.shown()]) == ([], ["5", "500"])


def test_a_field_of_the_state_is_an_argument_like_any_other(order):
    class State(MessagesState):
        amount: int

    @assent.langgraph.guard("refund")
    @tool
    def refund(order: str, amount: Annotated[int, InjectedState("amount")]) -> None:
        """Refund an order."""
        runs.append(amount)

    builder = StateGraph(State).add_node("tools", ToolNode([refund])).add_edge(START, "tools")
    graph = builder.compile(checkpointer=InMemorySaver())
    message = AIMessage("", tool_calls=[{"name": "refund", "args": {"order": order.id}, "id": "call"}])
    graph.invoke({"messages": [message], "amount": 5}, THREAD)
    assert order.shown() == [{"amount": "5"}]
    order("approve")
    assert "__interrupt__" in graph.invoke(Command(resume=True, update={"amount": 500}), THREAD)
    assert (runs, order.shown()) == ([], [{"amount": "5"}, {"amount": "500"}])


def test_another_thread_asks_for_itself(order):
    graph = agent({"order": order.id, "amount": 5})
    graph.invoke(START_INPUT, THREAD)
    order("approve")
    assert "__interrupt__" in graph.invoke(START_INPUT, {"configurable": {"thread_id": "other"}})
    assert (runs, len(order.shown())) == ([], 2)


def test_two_calls_in_one_step_each_run_once(order, other_order):
    graph = agent({"order": order.id, "amount": 5}, {"order": other_order.id, "amount": 6})
    graph.invoke(START_INPUT, THREAD)
    order("approve")
    assert "__interrupt__" in graph.invoke(None, THREAD)
    other_order("approve")
    first, second = told(graph.invoke(None, THREAD))
    assert ("already_consumed" in first, second) == (True, "refunded")
    assert runs == [[5, True], [6, True]]
    assert len(order.shown()) == len(other_order.shown()) == 1


def test_an_async_tool_with_injected_arguments(order):
    graph = agent({"order": order.id, "amount": 5}, refund=refund_async)
    assert "__interrupt__" in asyncio.run(graph.ainvoke(START_INPUT, THREAD))
    order("approve")
    assert told(asyncio.run(graph.ainvoke(None, THREAD))) == ["refunded"]
    assert (runs, order.shown()) == (["call0"], [{"amount": "5"}])


def test_values_that_the_host_refuses_go_back_to_the_model(order):
    [message] = told(agent({"order": order.id, "amount": -5}).invoke(START_INPUT, THREAD))
    assert "must be at least 0" in message


def test_a_task_keeps_its_result_and_a_function_raises_a_denial(order, other_order):
    @task
    @assent.langgraph.guard("refund")
    def pay(order, amount):
        runs.append(amount)

    @entrypoint(checkpointer=InMemorySaver())
    def workflow(_):
        pay(order.id, 5).result()
        pay(other_order.id, 6).result()

    workflow.invoke("go", THREAD)
    order("approve")
    assert "__interrupt__" in workflow.invoke(None, THREAD)
    other_order("deny", "No")
    with pytest.raises(assent.Denied):
        workflow.invoke(None, THREAD)
    assert runs == [5]


def test_a_graph_that_cannot_be_resumed_asks_nobody(order):
    with pytest.raises(RuntimeError, match="checkpointer"):
        agent({"order": order.id, "amount": 5}).builder.compile().invoke(START_INPUT)
    assert order.shown() == []
