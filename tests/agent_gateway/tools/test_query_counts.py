import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_gateway.tools.task.endpoint import EVERY_TOOL
from tests.agent_gateway.tools.direct import DirectTask
from tests.seeding import seed_library

# With the boundary's check, for a task with a Space. Savepoints are not counted.
QUERIES = {
    "read_brief": 5,
    "read_room": 2,
    "read_document": 5,
    "list_documents": 5,
    "search_documents": 6,
    "contribute": 8,
    "upload_image": 7,
    "create_document": 24,
    "propose_change": 21,
    "read_space_context": 14,
    "read_skill": 6,
}


@pytest.mark.parametrize("documents", [20, 400])
def test_each_tool_makes_a_fixed_number_of_queries(documents, member, room, make_agent):
    library = seed_library(member, documents)
    scope = {"space_id": library.space_id, "writable_document_ids": [library.writable_document_id]}
    task = DirectTask(member, room, make_agent(), **scope)
    counts = {}
    for tool, arguments in library.calls().items():
        with CaptureQueriesContext(connection) as queries:
            answer = task.call(tool, **arguments)
        assert "error" not in answer, answer
        counts[tool] = sum("SAVEPOINT" not in str(query["sql"]) for query in queries)

    assert counts == QUERIES
    assert len(counts) == len(EVERY_TOOL)
