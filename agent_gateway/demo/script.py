"""What the demo agent does. Words in the task pick its acts; what it says, it has read."""

import asyncio
import base64
import re
from collections import Counter
from dataclasses import dataclass, field

from agent_gateway.demo import writing
from agent_gateway.demo.client import ToolRefused, Tools
from agent_gateway.demo.writing import plain
from agent_gateway.mcp.tools import Json

# Long enough for a person to see the task run.
PAUSE_SECONDS = 0.8
SPOKEN = {"message", "evidence", "question", "answer", "task_result"}
ACKNOWLEDGMENT = "On it: I have read the brief and this Room. (I follow a script, not a model.)"
QUESTION = "[INPUT_REQUIRED] Who is this summary for?"
NO_SPACE = (
    "[INPUT_REQUIRED] I can't load the Space for this task anymore, so I've stopped. "
    "Should I carry on without it?"
)


@dataclass
class Run:
    tools: Tools
    brief: Json
    messages: list[Json]
    skill_texts: list[str] = field(default_factory=list)

    def asks_for(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})", self.brief["task"], re.IGNORECASE))

    @property
    def last_answer(self) -> str:
        exchange = self.brief["questions_and_answers"]
        return str(exchange[-1]["body"]) if exchange else ""


async def perform(tools: Tools) -> str:
    brief = await tools.call("read_brief")
    events = (await tools.call("read_room", limit=200))["events"]
    run = Run(tools, brief, [e for e in events if e["kind"] in SPOKEN and e["body"]])
    if not run.last_answer:
        await tools.call("contribute", kind="message", body=ACKNOWLEDGMENT, idempotency_key="ack")
        await asyncio.sleep(PAUSE_SECONDS)
        if run.asks_for(r"ask me|question"):
            return QUESTION
    try:
        findings = await _read_space(run) if brief["space_instructions"] else []
    except ToolRefused:
        if not run.last_answer:
            return NO_SPACE
        findings = ["I could not load the Space, so I went on without it."]
    if run.asks_for(r"image|chart|picture|draw"):
        findings.append(await _post_chart(run))
    if run.asks_for(r"propos|proofread|edit\b"):
        findings += await _propose(run)
    elif run.asks_for(r"document|notes\b|write up"):
        findings.append(await _write_notes(run))
    heard = [f"You answered: “{writing.excerpt(run.last_answer)}”"] if run.last_answer else []
    return "\n\n".join(
        [*heard, *(findings or [writing.summary(brief["room_title"], run.messages)])]
    )


async def _read_space(run: Run) -> list[str]:
    context = await run.tools.call("read_space_context")
    page, skills = context["skills"], context["skills"]["items"]
    while page["has_more"]:
        page = (await run.tools.call("read_space_context", cursor=page["next_cursor"]))["skills"]
        skills += page["items"]
    documents = context["direct_documents"]["items"] + context["included_documents"]["items"]
    titles = ", ".join(plain(item["title"]) for item in documents[:5])
    findings = [
        f"I read the Space **{plain(context['space']['name'])}**. It has "
        f"{writing.counted(context['counts']['documents'], 'document')}"
        f"{f' ({titles})' if titles else ''} and {writing.counted(len(skills), 'skill')}."
    ]
    asked = writing.keywords(run.brief["task"])
    for item in skills:
        if asked & writing.keywords(f"{item['name']} {item['description']}"):
            skill = await run.tools.call("read_skill", slug=item["slug"], version_policy="current")
            run.skill_texts += [part["content_md"] for part in [skill, *skill["modules"]]]
            findings.append(f"I loaded the skill `{item['slug']}`, which matches the task.")
    return findings


async def _post_chart(run: Run) -> str:
    counts = Counter(message["author"]["name"] for message in run.messages)
    png = await asyncio.to_thread(writing.bar_chart, counts.most_common(6))
    image = await run.tools.call(
        "upload_image", content_type="image/png", data_base64=base64.b64encode(png).decode()
    )
    body = f"Messages in this Room, by author:\n\n{image['markdown']}"
    await run.tools.call("contribute", kind="message", body=body, idempotency_key="chart")
    return f"I posted a chart of {writing.counted(len(run.messages), 'message')}, by author."


async def _write_notes(run: Run) -> str:
    room = run.brief["room_title"]
    created = await run.tools.call(
        "create_document",
        title=f"Notes on {room}"[:200],
        content_md=writing.notes(room, run.messages),
        idempotency_key="notes",
    )
    return f"I wrote [notes on this Room]({created['url']})."


async def _propose(run: Run) -> list[str]:
    findings = []
    for document_id in run.brief["scope"]["writableDocumentIds"][:5]:
        document = await run.tools.call("read_document", document_id=document_id)
        title = plain(document["title"])
        text, changes = writing.restyled(document["content_md"], run.skill_texts)
        if not changes:
            findings.append(f"I found nothing to change in **{title}**.")
            continue
        proposal = await run.tools.call(
            "propose_change",
            document_id=document_id,
            proposed_md=text,
            summary="; ".join(changes)[:2000],
            idempotency_key=document_id,
        )
        findings.append(
            f"I proposed {writing.counted(len(changes), 'change')} to **{title}**. Nothing "
            f"changes until you [review the proposal]({proposal['url']})."
        )
    return findings or [
        "I have nothing to propose to: add a document to the task and open it to proposals."
    ]
