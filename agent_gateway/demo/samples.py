"""What the demo workspace starts with."""

from agent_gateway.demo.identity import NAME

FIRST_TASK = (
    f"@{NAME} Read the brief and this Room. Post a one-line acknowledgment in the Room, then "
    "finish with a two-sentence summary of what this Room is about."
)

WELCOME = f"""\
This Room is for trying out how you hand work to an agent. I am **{NAME}**, a scripted agent: \
I use no model, but I take tasks over A2A and work through the same tools as a real one.

For a first task, press **Try this task** below and send it. Then try these:

- `@{NAME} Ask me a question first`
- `@{NAME} Draw a chart of this Room`
- `@{NAME} Write a document about this Room`
- `@{NAME} Proofread the announcement in our house style`, with **Add a Space** (Launch), \
**Add a document** (Launch announcement) and **Allow proposals**

To connect Hermes or another A2A agent, go to Settings → Executors.
"""

SPACE_DESCRIPTION = "Sample material for a product launch. Edit anything, or delete it."

ANNOUNCEMENT = """\
Our new scheduling app is available today.

## Why we built it

Teams utilize five different tools in order to plan a single week. We wanted one.

## What you get

- One calendar for people, rooms and equipment
- A reminder prior to each booking
- Export at any time

## Price

It is free of charge for teams of up to ten.
"""

CHECKLIST = """\
| Step | When |
|---|---|
| Proofread the announcement | Monday |
| Update the price page | Tuesday |
| Publish | Wednesday |
"""

DOCUMENTS = {"Launch announcement": ANNOUNCEMENT, "Launch checklist": CHECKLIST}

SKILL = """\
---
name: House style
description: Use it to proofread or edit any text that we publish.
---

Prefer the short, plain word.

- Write "use", not "utilize".
- Write "to", not "in order to".
- Write "before", not "prior to".
- Write "free", not "free of charge".
"""
