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
    return " ".join(filter(None, [result.outcome, result.reason, result.note, result.unusable and "unusable"]))


def perform(client, call):
    transaction, action, slots, binding = call["id"], call["action"], call.get("slots"), call["binding"]
    match call["call"]:
        case "connect":
            return "connected"
        case "create":
            return finished(client.create(action, slots, binding=binding, idempotency_key=call["key"])).transaction_id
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
