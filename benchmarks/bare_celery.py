"""Prints the rate of bare Celery tasks that each make one POST on a shared httpx client."""

import os
import sys
import threading
import time

import httpx
from celery import Celery

broker_url, agent_url, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
app = Celery(broker=broker_url)
app.conf.update(
    broker_transport_options={"polling_interval": 0.01} if broker_url == "memory://" else {},
    task_default_queue="baseline",
    task_ignore_result=True,
    worker_prefetch_multiplier=0,
)
client, started, done = httpx.Client(), [], threading.Semaphore(0)


@app.task
def post(number):
    started.append(time.perf_counter())
    message = {"contextId": str(number), "parts": [{"text": "Sum up the Room. " * 100}]}
    call = {"id": number, "method": "SendMessage", "params": {"message": message}}
    assert client.post(agent_url, json=call).json()["result"]["task"]["artifacts"]
    done.release()


for number in range(count):
    post.delay(number)
worker = app.WorkController(
    pool_cls="threads", concurrency=4, without_gossip=True, without_mingle=True
)
threading.Thread(target=worker.start, daemon=True).start()
assert all(done.acquire(timeout=120) for _ in range(count))
print(count / (time.perf_counter() - started[0]), flush=True)
os._exit(0)
