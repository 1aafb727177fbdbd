"""Guards a LangGraph tool or node. While people decide, the graph is interrupted and no process has to stay."""

from collections.abc import Callable
from typing import Any, TypeVar, Unpack, cast, get_origin, get_type_hints

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, ToolException
from langgraph.config import get_config
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.types import interrupt

from assent._errors import AssentError, is_refusal
from assent._guard import Call, Guard, GuardOptions
from assent._transport import Operation

__all__ = ["guard"]

_Target = TypeVar("_Target", bound=BaseTool | Callable[..., Any])


def guard(action: str, **options: Unpack[GuardOptions]) -> Callable[[_Target], _Target]:
    """Like `assent.guard`, for a tool made by `@tool` or a function that a node calls.

    Resume the graph with None as its input. A resume value changes nothing: the host says whether the call runs.
    A tool gives a refusal to the model, and a function raises it.
    """

    def decorate(target: _Target) -> _Target:
        if isinstance(target, BaseTool):
            return cast(_Target, _guard_tool(action, target, options))
        return cast(_Target, Guard(action, target, options).wrap(_authorize))

    return decorate


def _guard_tool(action: str, tool: BaseTool, options: GuardOptions) -> BaseTool:
    if not isinstance(tool, StructuredTool):
        raise TypeError(f"{tool.name} was not made by @tool: guard a function that calls it")

    def wrap(function: Callable[..., Any] | None) -> Callable[..., Any] | None:
        if function is None:
            return None
        held = Guard(action, function, options)
        for name, hint in get_type_hints(function, include_extras=True).items():
            if _marks(hint, InjectedToolCallId):
                held.hidden.add(name)
            elif _is_context(hint):
                held.ignored.add(name)
        return held.wrap(_authorize_tool)

    guarded = {"func": wrap(tool.func), "coroutine": wrap(tool.coroutine)}
    return tool.model_copy(update={**guarded, "handle_tool_error": tool.handle_tool_error or True})


def _is_context(hint: object) -> bool:
    """Report whether LangGraph injects a whole object of its own. One field of the state is an ordinary argument."""
    return (
        (get_origin(hint) or hint) in (RunnableConfig, ToolRuntime)
        or bool(_marks(hint, InjectedStore))
        or any(not getattr(mark, "field", None) for mark in _marks(hint, InjectedState))
    )


def _marks(hint: object, kind: type) -> list[object]:
    return [mark for mark in getattr(hint, "__metadata__", ()) if mark is kind or isinstance(mark, kind)]


def _authorize_tool(call: Call) -> Operation[None]:
    try:
        yield from _authorize(call)
    except AssentError as error:
        if is_refusal(error):
            raise ToolException(str(error)) from error
        raise  # the step fails, and can be resumed when the host is back


def _authorize(call: Call) -> Operation[None]:
    created = yield from call.ask(_step())
    # interrupt returns once for each earlier resume, and then stops the graph.
    while (result := (yield from call.check(created.transaction_id))).outcome == "pending":
        interrupt(
            {
                "transaction_id": created.transaction_id,
                "question": created.question,
                "waiting_for": list(result.step.waiting_for) if result.step else [],
                "url": result.step.url if result.step else created.url,
            }
        )
    yield from call.consume(result)


def _step() -> str:
    """Name the running task. LangGraph derives its namespace from the checkpoint, so a replay has the same one."""
    settings = get_config().get("configurable", {})
    if settings.get("thread_id") is None:
        raise RuntimeError("a guarded call could not be resumed: give the graph a checkpointer and a thread_id")
    return f"langgraph {settings['thread_id']} {settings['checkpoint_ns']}"
