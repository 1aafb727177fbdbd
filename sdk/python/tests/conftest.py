"""sdk/sdktest starts a real host for these tests, and obeys the commands of `Order`."""

import json
import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest


class Order:
    """An order of one test's own, and the means to answer its cards."""

    def __init__(self):
        self.id = uuid.uuid4().hex

    def __call__(self, command, note=""):
        url = f"{os.environ['CONTROL_URL']}/{command}"
        return httpx.post(url, params={"order": self.id, "note": note}, timeout=None).raise_for_status().json()

    def shown(self):
        """The slots of each transaction, but for the order's id."""
        return [{k: v for k, v in entry["slot_values"].items() if k != "order"} for entry in self("asked")]


@pytest.fixture
def order():
    return Order()


@pytest.fixture
def other_order():
    return Order()


@pytest.fixture
def background():
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


@pytest.fixture
def in_another_process(request):
    """Calls a function of the test's module in a new interpreter. Its arguments and result are JSON."""

    def call(function, *args):
        module = request.module.__name__
        program = f"import json, sys, {module}; print(json.dumps({module}.{function.__name__}(*json.load(sys.stdin))))"
        output = subprocess.check_output([sys.executable, "-c", program], input=json.dumps(args), text=True)
        return json.loads(output)

    return call


@pytest.fixture(autouse=True)
def _forget_runs(request):
    getattr(request.module, "runs", []).clear()
