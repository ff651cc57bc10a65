from playwright.sync_api import expect

from tests.peers.hermes import Hermes
from tests.peers.pool_listener import PoolRunner

expect.set_options(timeout=20_000)


def test_a_wrong_token_is_diagnosed_and_fixed_and_a_task_runs(
    page_for, admin, running, server, ask
):
    hermes, page = running(Hermes()), page_for(admin)
    page.goto("/settings/executors")
    page.get_by_role("link", name="Add agent").click()
    page.get_by_label("Name", exact=True).fill("Hermes")
    page.get_by_label("Agent URL").fill(f"127.0.0.1:{hermes.port}/.well-known/agent-card.json")
    page.get_by_label("Bearer token").fill("wrong")
    page.get_by_role("button", name="Validate & publish").click()

    failure = page.locator(".finding.failed")
    expect(failure).to_contain_text("refused the bearer token")
    expect(failure).to_contain_text("A2A_PEER_TOKENS")
    expect(failure).to_be_in_viewport()
    assert ["400" in problem for problem in page.problems] == [True]
    page.problems.clear()

    page.get_by_label("Bearer token").fill(f"Bearer {hermes.token}")
    page.get_by_role("button", name="Validate & publish").click()
    lines = page.locator(".setup code", has_text="SERVICE_CREDENTIAL=agw_").inner_text()
    env = dict(line.split("=", 1) for line in lines.splitlines())
    hermes.credential = env["ARTIFACTBRIDGE_SERVICE_CREDENTIAL"]
    hermes.tools_url = env["ARTIFACTBRIDGE_TOOLS_URL"]
    expect(page.locator("#setup-state")).to_have_text("Waiting for the first tool call")

    task, turn = ask(), hermes.next_turn()
    assert turn.call("read_brief")["ok"]
    expect(page.locator("#setup-state .green")).to_have_text("Tools connected")
    expect(page.get_by_role("group", name="Agent credential")).to_contain_text(hermes.credential)
    turn.finish("Done")
    task.reaches("answered", result="Done")

    second = ask()
    page.locator(f'[data-key="{second.id}"]').get_by_role("button", name="Cancel").click()
    page.locator("#confirm [value=yes]").click()
    second.reaches("canceled")
    assert hermes.token not in page.content()


def test_a_runner_is_enrolled_from_the_lines_on_its_page(page_for, admin, running):
    runner, page = running(PoolRunner()), page_for(admin)
    page.goto("/settings/executors")
    page.get_by_role("button", name="Add runner").click()
    page.get_by_label("Name", exact=True).fill("Runner")
    page.get_by_label("Listener URL").fill(runner.url)
    page.get_by_label("Bearer token").fill(runner.token)
    page.get_by_role("button", name="Save runner").click()
    lines = page.locator(".setup code", has_text="POOL_ENABLED").inner_text()
    env = dict(line.removeprefix("ARTIFACTBRIDGE_").split("=", 1) for line in lines.splitlines())
    runner.configure(env["POOL_EXECUTOR_ID"], env["POOL_CONNECTION_REVISION"], env["TOOLS_URL"])

    page.get_by_role("button", name="Check", exact=True).click()
    page.get_by_role("button", name="Open to the pool").click()

    expect(page.locator("#setup-state")).to_have_text("In the pool")
    expect(page.locator("#summary .badge")).to_have_text("Ready")
