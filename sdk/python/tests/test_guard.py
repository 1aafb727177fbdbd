import asyncio
import dataclasses
import functools
import json
import os
import pickle
import threading
import time
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, SecretStr

import assent
import assent.receipt
import assent.webhook

runs = []


@assent.guard("refund", hidden=["api_key"], ignore=["lock"])
def refund(order, amount, notify=True, items=None, *, api_key="", lock=None):
    runs.append((amount, notify, items, api_key, lock))
    return "refunded"


@assent.guard("refund")
async def refund_async(order, amount):
    runs.append(amount)
    return "refunded"


def test_runs_only_after_approval_with_the_defaults_shown(order, background):
    call = background(refund, order.id, 89.5)
    assert "89.5" in order("card")
    assert runs == []
    order("approve")
    assert call.result() == "refunded"
    assert order.shown() == [{"amount": "89.5", "notify": "true"}]
    assert runs == [(89.5, True, None, "", None)]


@assent.guard("refund", lowerable="amount")
def refund_up_to(order, amount):
    runs.append(amount)


@pytest.mark.parametrize(("asked", "approved"), [(89.5, 20.1), (90, 20), (Decimal("89.5"), Decimal("20.1"))])
def test_a_lowered_call_runs_with_the_approved_number(order, background, asked, approved):
    call = background(refund_up_to, order.id, asked)
    order("lower", str(approved))
    call.result()
    assert [(run, type(run)) for run in runs] == [(approved, type(approved))]


def test_a_call_that_cannot_take_the_lower_number_does_not_run(order):
    asked = refund_up_to.ask(order.id, 90)
    order("lower", "20.5")
    with pytest.raises(assent.NotApproved, match=r"lowered amount to 20\.5"):
        refund_up_to.resume(asked.transaction_id, order.id, 90)
    with pytest.raises(assent.NotApproved, match="lowered amount"):
        assent.guard("refund")(refund_up_to.__wrapped__).resume(asked.transaction_id, order.id, 90)
    assert runs == []


def test_changes_are_accepted_only_for_an_argument_that_is_shown_as_it_is(order):
    function = refund_up_to.__wrapped__
    for options in ({"request": {"accept_changes": True}}, {"lowerable": "total"}):
        with pytest.raises(TypeError, match="lowered"):
            assent.guard("refund", **options)(function)
    in_cents = assent.guard("refund", lowerable="amount", slots=lambda args: {**args, "amount": args["amount"] / 100})
    with pytest.raises(TypeError, match="as it is"):
        in_cents(function)(order.id, 9000)


def test_each_call_needs_its_own_approval_and_a_denial_has_the_note(order, background):
    first = background(refund, order.id, 5)
    order("approve")
    first.result()
    second = background(refund, order.id, 5)
    order("deny", "Once is enough")
    with pytest.raises(assent.Denied) as denial:
        second.result()
    assert pickle.loads(pickle.dumps(denial.value)).note == "Once is enough"
    assert len(runs) == 1


def test_a_change_while_waiting_does_not_reach_the_function(order, background):
    items, lock = [{"sku": "hat"}], threading.Lock()
    call = background(refund, order.id, 5, items=items, lock=lock)
    assert '[{"sku":"hat"}]' in order("card")
    items[0]["sku"] = "piano"
    order("approve")
    call.result()
    assert runs == [(5, True, [{"sku": "hat"}], "", lock)]


def test_waits_through_a_restart(order, background):
    call = background(refund, order.id, 5)
    order("card")
    order("restart")
    order("approve")
    assert call.result() == "refunded"
    assert len(order.shown()) == 1


def resume(transaction_id, order_id):
    return [refund.resume(transaction_id, order_id, amount=Decimal("5.10"), api_key="k"), len(runs)]


def test_another_process_resumes_once(order, in_another_process):
    asked = refund.ask(order.id, Decimal("5.10"), api_key="k")
    order("approve")
    assert in_another_process(resume, asked.transaction_id, order.id) == ["refunded", 1]
    with pytest.raises(assent.Problem, match="already_consumed"):
        resume(asked.transaction_id, order.id)
    assert runs == []


def test_of_many_who_resume_at_once_one_runs(order, background):
    asked = refund.ask(order.id, 5)
    calls = [background(refund.resume, asked.transaction_id, order.id, 5) for _ in range(4)]
    order("approve")
    assert sorted(call.exception().code if call.exception() else "" for call in calls) == [
        "",
        *["already_consumed"] * 3,
    ]
    assert len(runs) == 1


@pytest.mark.parametrize("change", [{"amount": 50}, {"amount": "5"}, {"notify": False}, {"api_key": "other"}])
def test_an_approval_covers_every_argument_and_a_hidden_one_is_not_sent(order, change):
    arguments = {"order": order.id, "amount": 5, "api_key": "hunter2"}
    asked = refund.ask(**arguments)
    order("approve")
    with pytest.raises(assent.Problem, match="binding_mismatch"):
        refund.resume(asked.transaction_id, **arguments | change)
    assert runs == []
    assert "hunter2" not in json.dumps(order("asked"))


@pytest.mark.parametrize(
    ("commands", "error", "message"),
    [
        (["card", "expire"], assent.NotApproved, "expired"),
        (["approve", "age"], assent.Problem, "approval_stale"),
        (["approve", "void"], assent.NotApproved, "restored"),
    ],
)
def test_no_usable_approval_runs_nothing(order, commands, error, message):
    asked = refund.ask(order.id, 5)
    for command in commands:
        order(command)
    with pytest.raises(error, match=message):
        refund.resume(asked.transaction_id, order.id, 5)
    assert runs == []


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"amount": float("nan")}, ValueError, "'amount' is not a finite"),
        ({"amount": -1}, assent.Problem, "slot_value_invalid"),
        ({"items": [threading.Lock()]}, TypeError, "'items' contains a lock"),
        ({"items": {1: "a", "1": "b"}}, TypeError, "'items' contains a dict"),
        ({"items": "\ud800"}, assent.Problem, "request_malformed"),
    ],
)
def test_what_no_card_can_show_asks_nobody(order, arguments, error, message):
    with pytest.raises(error, match=message):
        refund(**{"order": order.id, "amount": 5} | arguments)
    assert (order.shown(), runs) == ([], [])


def test_secrets_inside_a_value_are_masked_and_still_covered(order):
    def items(password):
        return [{"user": "shop", "password": password, "headers": {"Authorization": ["Bearer abc"]}, "no_token": 1}]

    asked = refund.ask(order.id, 5, items=items(1234))
    shown = '[{"headers":{"Authorization":["***"]},"no_token":1,"password":"***","user":"shop"}]'
    assert shown in order("approve")
    with pytest.raises(assent.Problem, match="binding_mismatch"):
        refund.resume(asked.transaction_id, order.id, 5, items=items(4321))
    refund.resume(asked.transaction_id, order.id, 5, items=items(1234))
    assert runs == [(5, True, items(1234), "", None)]


def test_making_the_slots_does_not_change_the_arguments(order):
    @assent.guard("refund", slots=lambda given: {"order": given["form"].pop("order"), "amount": 5})
    def submit(form):
        return form

    asked = submit.ask({"order": order.id})
    order("approve")
    assert submit.resume(asked.transaction_id, {"order": order.id}) == {"order": order.id}


def test_only_a_methods_own_instance_or_class_is_left_off_the_card(order):
    class Shop:
        @assent.guard("refund")
        def refund(self, order, amount=5): ...

        @classmethod
        @assent.guard("refund")
        def refund_any(cls, order, amount=6): ...

    class Branch(Shop): ...

    with pytest.raises(assent.Problem, match='no slot "cls"'):
        assent.guard("refund")(lambda cls, order, amount: None).ask("first", order.id, 5)
    with pytest.raises(TypeError, match="pass the instance"):
        Shop().refund.ask("A-17", order.id)
    Shop.refund.ask(Branch(), order.id)
    Shop.refund_any.ask(Branch, order.id)
    assert order.shown() == [{"amount": "5"}, {"amount": "6"}]


def test_a_partial_function_can_be_guarded(order):
    assent.guard("refund")(functools.partial(lambda order, amount: None, amount=7)).ask(order.id)
    assert order.shown() == [{"amount": "7"}]


def test_a_callback_that_would_never_be_awaited_is_refused_at_once():
    with pytest.raises(TypeError, match="on_pending"):
        assent.guard("refund", on_pending=asyncio.Queue().put)(lambda: None)


def test_a_misspelt_secret_is_refused_at_once():
    with pytest.raises(TypeError, match="no parameter 'apikey'"):
        assent.guard("refund", hidden=["apikey"])(lambda api_key: None)


def test_models_are_shown_whole_but_for_their_secrets(order):
    @dataclasses.dataclass
    class Line:
        sizes: frozenset

    class Basket(BaseModel):
        line: Line
        coupon: str = Field(exclude=True)
        card: SecretStr

    def basket(card):
        return Basket(line=Line(frozenset("ba")), coupon="free", card=card)

    asked = refund.ask(order.id, 5, items=basket("4242"))
    assert '{"card":"***","coupon":"free","line":{"sizes":["a","b"]}}' in order("approve")
    with pytest.raises(assent.Problem, match="binding_mismatch"):
        refund.resume(asked.transaction_id, order.id, 5, items=basket("1111"))


def test_a_method_with_slots_of_its_own_and_progress(order, background):
    waiting = threading.Event()

    class Shop:
        @assent.guard(
            "refund",
            slots=lambda given: {"order": given["order"], "amount": Decimal(given["cents"]) / 100},
            request={"correlation_id": "c1"},
            on_pending=lambda result: result.step.waiting_for == ("manager",) and waiting.set(),
        )
        def refund(self, cents, **details):
            return self, cents

    shop = Shop()
    call = background(shop.refund, 1050, order=order.id)
    waiting.wait()
    order("approve")
    assert call.result() == (shop, 1050)
    assert order.shown() == [{"amount": "10.5"}]
    assert order("asked")[0]["correlation_id"] == "c1"


def test_a_coroutine_leaves_the_loop_free(order):
    async def main():
        call = asyncio.create_task(refund_async(order.id, 5))
        await asyncio.to_thread(order, "approve")
        asked = await refund_async.ask_async(order.id, 6)
        await asyncio.to_thread(order, "approve")
        return [await call, await refund_async.resume(asked.transaction_id, order.id, 6)]

    assert asyncio.run(main()) == ["refunded", "refunded"]
    assert runs == [5, 6]


def test_cancelling_a_call_withdraws_its_question():
    pending = []

    def cancel(result):
        pending.append(result.transaction_id)
        asyncio.current_task().cancel()

    call = assent.guard("refund", on_pending=cancel)(refund_async.__wrapped__)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(call("cancelled", 5))
    assert assent.Client().result(pending[0]).reason == "cancelled"
    assert runs == []


def test_a_wait_that_times_out_gives_no_outcome(order):
    client = assent.Client()
    asked = client.create("refund", {"order": order.id, "amount": 5})
    with pytest.raises(TimeoutError):
        client.wait(asked.transaction_id, timeout=0.1)
    assert client.result(asked.transaction_id).outcome == "pending"


def test_the_hosts_receipt_and_webhook_verify(order, monkeypatch):
    client, secret = assent.Client(), os.environ["WEBHOOK_SECRET"]
    asked = refund.ask(order.id, 5)
    order("approve")
    token = client.result(asked.transaction_id).receipt
    expected = {"client_id": "shop", "action": "refund", "slots": {"amount": 5.0, "items": None}, "binding": None}
    assert assent.receipt.verify(token, client.keys(), **expected).approvers[0].person == "manager"

    sent = order("webhook")
    body, headers = sent["body"].encode(), sent["headers"]
    event = assent.webhook.verify(body, headers, secret)
    assert (event.type, event.data["transaction_id"]) == ("confirmed", asked.transaction_id)
    for forged in [(body + b" ", headers), (body, headers | {"Webhook-Id": "other"}), (body, {})]:
        with pytest.raises(assent.VerificationError, match="altered"):
            assent.webhook.verify(*forged, secret)
    with pytest.raises(ValueError, match="whsec_"):
        assent.webhook.verify(body, headers, "")
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(assent.VerificationError, match="replay"):
        assent.webhook.verify(body, headers, secret)
