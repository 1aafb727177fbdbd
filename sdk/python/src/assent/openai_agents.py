"""Guards a tool of the OpenAI Agents SDK. While people decide, the run is interrupted and no process has to stay."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Unpack

from agents import FunctionTool, RunContextWrapper, RunState, ToolApprovalItem, function_tool
from agents.function_schema import function_schema
from agents.tool_context import ToolContext
from pydantic import ValidationError

from assent._errors import Problem, is_refusal
from assent._guard import Call, Guard, GuardOptions
from assent._transaction import Result

__all__ = ["apply_answers", "guarded_tool"]

_call_id: ContextVar[str] = ContextVar("call_id")


def guarded_tool(action: str, **options: Unpack[GuardOptions]) -> Callable[[Callable[..., Any]], FunctionTool]:
    """Use in place of `@function_tool`, with the options of `assent.guard`.

    `RunState.approve` lets the run go on, but not the function: that waits for the host's confirmation.
    """

    def decorate(function: Callable[..., Any]) -> FunctionTool:
        held = Guard(action, function, options)
        guarded = held.wrap(lambda call: call.authorize(_step(_call_id.get())))
        tool = function_tool(guarded, needs_approval=_ApprovalCheck(held))
        invoke = tool.on_invoke_tool

        async def invoke_with_call_id(context: ToolContext[Any], arguments: str) -> Any:
            token = _call_id.set(context.tool_call_id)
            try:
                return await invoke(context, arguments)
            finally:
                _call_id.reset(token)

        tool.on_invoke_tool = invoke_with_call_id
        return tool

    return decorate


async def apply_answers(state: RunState[Any, Any]) -> list[Result]:
    """Let each guarded call that has an answer go on, and return those that are still pending.

    A call that was not approved goes on too, but only to tell the model why. Other interruptions are left alone.
    """
    pending = []
    for item in state.get_interruptions():
        if check := _check_of(item):
            if result := await check.pending(json.loads(item.arguments or "{}"), item.call_id or ""):
                pending.append(result)
            else:
                state.approve(item)
    return pending


class _ApprovalCheck:
    """A tool's `needs_approval`. It asks about the arguments as the function will get them, with their defaults."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._schema = function_schema(guard.function)
        if self._schema.takes_context:
            guard.ignored.add(next(iter(guard.signature.parameters)))

    async def __call__(self, _context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        return await self.pending(arguments, call_id) is not None

    async def pending(self, arguments: dict[str, Any], call_id: str) -> Result | None:
        """Return None also for arguments that are refused: the tool then meets the same error, and tells the model."""
        run = self._guard.connection.transport.run_async
        try:
            args, kwargs = self._schema.to_call_args(self._schema.params_pydantic_model.model_validate(arguments))
            call = Call(self._guard, [None, *args] if self._schema.takes_context else args, kwargs)
            created = await run(call.ask(_step(call_id)))
        except (ValidationError, Problem) as error:
            if isinstance(error, ValidationError) or is_refusal(error):
                return None
            raise
        result = await run(call.check(created.transaction_id))
        return result if result.outcome == "pending" else None


def _check_of(item: ToolApprovalItem) -> _ApprovalCheck | None:
    for tool in item.agent.tools:
        if isinstance(tool, FunctionTool) and tool.name == item.name:
            return tool.needs_approval if isinstance(tool.needs_approval, _ApprovalCheck) else None
    return None


def _step(call_id: str) -> str:
    return f"openai-agents {call_id}"
