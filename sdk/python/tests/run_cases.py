"""Runs the shared cases for approval/client's tests: one job on each line of input, and one line of output for it."""

import asyncio
import inspect
import json
import os
import sys
from datetime import timedelta

import assent
import assent.receipt


def finished(value):
    return asyncio.run(value) if inspect.iscoroutine(value) else value


def describe(result):
    result = finished(result)
    parts = [result.outcome, result.reason, result.note, result.unusable and "unusable"]
    if result.step:
        parts += [f"{u.person} {u.cause} {u.until.timestamp():.0f}" for u in result.step.unreachable]
    parts += [f"{slot} {change.asked} to {change.approved}" for slot, change in result.changes.items()]
    glass = result.break_glass
    parts += [result.by_policy and "by policy", glass and f"by {glass.person}: {glass.reason}"]
    return " ".join(filter(None, parts))


def perform(client, call):
    transaction, action, slots, binding = call["id"], call["action"], call.get("slots"), call["binding"]
    match call["call"]:
        case "connect":
            return "connected"
        case "create":
            options = {"accept_changes": True} if "accept_changes" in call else {}
            created = client.create(action, slots, binding=binding, idempotency_key=call["key"], **options)
            return finished(created).transaction_id
        case "ask":
            return assent.guard(action)(lambda **_: None).ask(**slots).transaction_id
        case "result" | "cancel" | "wait" as method:
            return describe(getattr(client, method)(transaction))
        case "consume":
            finished(client.consume(transaction, action, slots, binding=binding))
            return "consumed"
        case "watch":
            seen = []
            end = describe(client.wait(transaction, on_pending=lambda result: seen.extend(result.step.waiting_for)))
            return ", ".join([*seen, end])
        case "verify":
            return assent.receipt.verify(
                call["token"],
                call["keys"],
                client_id=call["client_id"],
                action=action,
                binding=binding,
                slots=slots,
                approvers=call.get("approvers", ()),
                max_age=timedelta(seconds=call["max_age"]) if "max_age" in call else None,
                refuse_break_glass=call.get("refuse_break_glass", False),
            ).transaction_id


def run(job):
    os.environ.update(job["env"])
    try:
        client = {"sync": assent.Client, "async": assent.AsyncClient}[sys.argv[1]]()
    except assent.LoginError:
        yield "no login"
        return
    for call in job["calls"]:
        try:
            yield perform(client, call)
        except assent.Problem as problem:
            yield f"problem {problem.code}"
        except assent.VerificationError:
            yield "refused"


for line in sys.stdin.buffer:
    print(json.dumps(list(run(json.loads(line)))), flush=True)
