import asyncio
import json

from agents import Agent, Model, ModelResponse, RunContextWrapper, Runner, RunState, Usage, set_tracing_disabled
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from assent.openai_agents import apply_answers, guarded_tool

set_tracing_disabled(True)
runs = []


@guarded_tool("refund")
def refund(context: RunContextWrapper, order: str, amount: float, notify: bool = True) -> str:
    """Refund an order."""
    runs.append([amount, notify])
    return "refunded"


class ScriptedModel(Model):
    """Makes its calls in one turn, and then repeats what the tools said."""

    def __init__(self, calls):
        self.calls = calls

    async def get_response(self, system_instructions, input, *args, **kwargs):
        if told := [item["output"] for item in input if item.get("type") == "function_call_output"]:
            text = ResponseOutputText(type="output_text", text=" | ".join(told), annotations=[])
            output = [
                ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
            ]
        else:
            output = [
                ResponseFunctionToolCall(
                    type="function_call", name="refund", call_id=f"c{i}", arguments=json.dumps(args)
                )
                for i, args in enumerate(self.calls)
            ]
        return ModelResponse(output=output, usage=Usage(), response_id=None)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError


def agent(*calls, refund=refund):
    return Agent(name="shop", model=ScriptedModel(calls), tools=[refund])


def start(*calls):
    result = asyncio.run(Runner.run(agent(*calls), "Refund it."))
    assert len(result.interruptions) == len(calls)
    return result.to_state().to_string()


def resume(saved):
    async def go_on():
        shop = agent()
        state = await RunState.from_string(shop, saved)
        pending = await apply_answers(state)
        result = await Runner.run(shop, state)
        assert len(result.interruptions) == len(pending)
        return {"output": result.final_output, "runs": runs, "state": result.to_state().to_string()}

    return asyncio.run(go_on())


def test_another_process_resumes_and_a_replay_does_not_run_it_again(order, in_another_process):
    saved = start({"order": order.id, "amount": 5})
    assert resume(saved)["output"] is None
    order("approve")
    resumed = in_another_process(resume, saved)
    assert (resumed["output"], resumed["runs"]) == ("refunded", [[5, True]])
    assert "already_consumed" in resume(saved)["output"]
    assert (runs, order.shown()) == ([], [{"amount": "5", "notify": "true"}])


def test_a_denial_tells_the_model_the_note(order):
    saved = start({"order": order.id, "amount": 5})
    order("deny", "Ask finance")
    assert "Ask finance" in resume(saved)["output"]
    assert runs == []


def test_the_frameworks_own_approval_runs_nothing(order):
    async def main():
        pending = asyncio.Queue()

        @guarded_tool("refund", on_pending=pending.put_nowait)
        async def refund(order: str, amount: float) -> str:
            runs.append(amount)
            return "refunded"

        shop = agent({"order": order.id, "amount": 5}, refund=refund)
        state = (await Runner.run(shop, "Refund it.")).to_state()
        state.approve(state.get_interruptions()[0], always_approve=True)
        run = asyncio.create_task(Runner.run(shop, state))
        for _ in ("the first run", "the check on resuming", "the tool's own wait"):
            await pending.get()
        await asyncio.to_thread(order, "deny", "Not approved")
        return (await run).final_output

    assert "Not approved" in asyncio.run(main())
    assert (runs, len(order.shown())) == ([], 1)


def test_arguments_edited_in_the_saved_state_need_a_new_approval(order):
    saved = start({"order": order.id, "amount": 12345.5})
    order("approve")
    assert resume(saved.replace("12345.5", "99999"))["output"] is None
    assert (runs, [slots["amount"] for slots in order.shown()]) == ([], ["12345.5", "99999"])


def test_two_calls_in_one_turn_each_run_once(order, other_order):
    saved = start({"order": order.id, "amount": 5}, {"order": other_order.id, "amount": 6})
    other_order("approve")
    saved = resume(saved)["state"]
    order("approve")
    assert resume(saved)["output"] == "refunded | refunded"
    assert runs == [[6, True], [5, True]]
    assert len(order.shown()) == len(other_order.shown()) == 1


def test_arguments_that_are_refused_go_back_to_the_model(order):
    shop = agent({"order": order.id, "amount": -5}, {"order": order.id})
    output = asyncio.run(Runner.run(shop, "Refund it.")).final_output
    assert "must be at least 0" in output
    assert "Field required" in output
    assert (runs, order.shown()) == ([], [])
