"""A conforming A2A 1.0 agent on the official `a2a-sdk` server.

    with SdkAgent() as agent:           # or SdkAgent(behaviour); see `turns`
        ...                             # register agent.url with agent.token, then
        agent.tools_url, agent.credential = tools_url, "agw_…"
        agent.next_turn().finish("Done")

It honours `returnImmediately` and filters no text. A reply that begins with `[INPUT_REQUIRED]`
pauses the task, and a message that names the task continues it. A restart loses all tasks.
"""

import asyncio
from concurrent.futures import Future

import uvicorn
from a2a.helpers.proto_helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import JSONResponse

from .loopback import Loopback, spawn
from .turns import Agent, question_in
from .wire import render_card


class TurnExecutor(AgentExecutor):
    def __init__(self, start_turn):
        self._start_turn = start_turn

    async def execute(self, context, event_queue):
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()

        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        turn = self._start_turn(
            context.get_user_input(),
            context.context_id,
            context.task_id,
            lambda turn: loop.call_soon_threadsafe(ended.set),
        )
        await ended.wait()

        if turn.error:
            await task.failed(task.new_agent_message([Part(text="[agent processing failed]")]))
        elif (question := question_in(turn.reply)) is not None:
            await task.requires_input(task.new_agent_message([Part(text=question)]))
        else:
            if turn.reply:
                await task.add_artifact([Part(text=turn.reply)])
            await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


class SdkAgent(Agent, Loopback):
    def __init__(self, behaviour=None, *, name="sdk-agent", streaming=True, **options):
        super().__init__(behaviour, **options)
        card = render_card(name, f"{self.url}/", streaming=streaming)
        self._card = ParseDict(card, AgentCard())

    def _serve(self):
        ready = Future()
        self._thread = spawn(asyncio.run, self._run_server(ready))
        self._ask_to_stop = ready.result(timeout=30)

    def _halt(self):
        self._ask_to_stop()
        self._thread.join()

    def _application(self, handler):
        routes = [*create_agent_card_routes(self._card), *create_jsonrpc_routes(handler, "/")]
        agent = Starlette(routes=routes)
        refusal = JSONResponse({"error": "unauthorized"}, 401, {"WWW-Authenticate": "Bearer"})

        async def check_bearer(scope, receive, send):
            bearer = Headers(scope=scope).get("Authorization")
            allowed = scope["method"] == "GET" or self.accepts(bearer)
            await (agent if allowed else refusal)(scope, receive, send)

        return check_bearer

    async def _run_server(self, ready):
        handler = DefaultRequestHandler(
            agent_executor=TurnExecutor(self._start_turn),
            task_store=InMemoryTaskStore(),
            agent_card=self._card,
        )
        config = uvicorn.Config(
            self._application(handler), lifespan="off", ws="none", log_config=None
        )
        config.load()
        config.ssl = self.ssl_context
        # Server.serve() polls for its exit and then drains; this one has to stop at once.
        server = uvicorn.Server(config)
        server.lifespan = config.lifespan_class(config)
        await server.startup(sockets=[self._socket])

        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        ready.set_result(lambda: loop.call_soon_threadsafe(stopping.set))
        await stopping.wait()
        for listener in server.servers:
            listener.close()
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        await handler.aclose()
