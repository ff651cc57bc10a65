"""Start-up's refusals, and the commands of docker-compose.yml run as plain processes."""

import json
import os
import re
import socket
import ssl
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.e2e import operating
from tests.e2e.operating import command
from tests.faults.installations import admin_of
from tests.faults.stores import Daemon, Postgres, Redis, program, require
from tests.peers.hermes import Hermes
from tests.processes import ROOT, Process, Server, eventually

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ARTIFACTBRIDGE_PUBLIC_URL", "bridge.example.com"),
        ("ARTIFACTBRIDGE_PUBLIC_URL", "https://example.com/bridge"),
        ("ARTIFACTBRIDGE_PRIVATE_NETWORKS", "my-network"),
        ("ARTIFACTBRIDGE_ENCRYPTION_KEYS", "hunter2"),
        ("ARTIFACTBRIDGE_DATA_DIR", f"{__file__}/folder"),
        ("ARTIFACTBRIDGE_LOG_LEVEL", "loud"),
        ("ARTIFACTBRIDGE_WRITES_PER_TASK", "many"),
        ("DATABASE_URL", "mysql://user:hunter2@127.0.0.1/name"),
        ("DATABASE_URL", "postgres://user:hunter2@127.0.0.1:port/name"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:port"),
        ("SSL_CERT_FILE", __file__),
    ],
)
def test_a_wrong_setting_stops_start_up_with_its_name(tmp_path, variable, value):
    env = {"ARTIFACTBRIDGE_DATA_DIR": tmp_path, variable: value}
    refusal = command("serve", "--port", 0, env=env, succeeds=False)
    assert variable in refusal
    assert "hunter2" not in refusal


def test_start_up_refuses_what_is_taken_or_missing(server):
    def refusal(*arguments, **variables):
        return command(*arguments, env=server.env | variables, succeeds=False)

    assert f"Port {server.port} is in use" in refusal("serve", "--port", server.port)
    assert "Another `artifactbridge serve`" in refusal("serve", "--port", 0)
    assert "set REDIS_URL" in refusal("worker", DATABASE_URL="postgres://x/x", REDIS_URL="")


def test_probes_answer_and_metrics_are_not_public(server):
    probe = httpx.Client(base_url=server.url, headers={"Host": "10.0.0.5:8000"})
    assert probe.get("/healthz").json() == {"status": "ok"}
    assert probe.get("/readyz").json()["database"] == "ok"
    assert probe.get("/metrics", headers={"Authorization": "Bearer"}).status_code == 404


def test_the_compose_file_is_valid_and_opens_only_caddy():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["caddy"]
    if program("docker-compose") is None:
        pytest.skip("Install docker-compose to validate the file.")
    subprocess.run([program("docker-compose"), "config", "--quiet"], cwd=ROOT, check=True)


class Caddy(Daemon):
    """The shipped Caddyfile, kept to loopback and out of the machine's trust store."""

    def configure(self, upstream_port):
        self.url = f"https://localhost:{self.port}"
        self.root = self.folder / "store/pki/authorities/local/root.crt"
        options = ["admin off", "default_bind 127.0.0.1", "auto_https disable_redirects"]
        options += ["skip_install_trust", f"storage file_system {self.folder}/store"]
        site = (ROOT / "deploy/Caddyfile").read_text()
        (self.folder / "Caddyfile").write_text("\n".join(["{", *options, "}", site]))
        self.variables = [
            f"ARTIFACTBRIDGE_PUBLIC_URL={self.url}",
            f"ARTIFACTBRIDGE_UPSTREAM=127.0.0.1:{upstream_port}",
            f"XDG_CONFIG_HOME={self.folder}",
            f"XDG_DATA_HOME={self.folder}",
        ]
        return self

    def command(self):
        return ["env", *self.variables, program("caddy"), "run"]

    def answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=False, timeout=30).is_success
        return False


def metrics(url):
    response = httpx.get(f"{url}/metrics", headers={"Authorization": "Bearer scraper"})
    families = text_string_to_metric_families(response.raise_for_status().text)
    return {
        (sample.name.removeprefix("artifactbridge_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def with_compose_password(postgres, folder):
    """Sets the password up as the Compose file does, and returns what its roles get."""
    script = ["sh", ROOT / "deploy/make-password.sh", folder, str(os.getuid())]
    subprocess.run(script, check=True)
    password = (folder / "postgres").read_text()
    subprocess.run(script, check=True)
    assert re.fullmatch(r"[0-9a-f]{48}", password)
    postgres.execute(f"CREATE ROLE artifactbridge LOGIN PASSWORD '{password}'")
    postgres.execute("CREATE DATABASE artifactbridge OWNER artifactbridge")
    rules = postgres.folder / "data/pg_hba.conf"
    rules.write_text(f"host all artifactbridge all scram-sha-256\n{rules.read_text()}")
    postgres.execute("SELECT pg_reload_conf()")
    url = SERVICES["web"]["environment"]["DATABASE_URL"]
    url = url.replace("postgres:5432", f"127.0.0.1:{postgres.port}")
    return {"DATABASE_URL": url, "PGPASSFILE": folder / "pgpass"}


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_commands_of_the_compose_file_run_a_task(tmp_path):
    require("postgres", "redis-server", "caddy")

    def arguments_of(role):
        text = json.dumps(SERVICES[role]["command"]).replace("0.0.0.0", "127.0.0.1")
        return json.loads(
            re.sub(r"\$\{\w+:-(.*?)}", r"\1", text).replace("/tmp/", f"{tmp_path}/{role}-")
        )

    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        caddy, hermes = Caddy(), stack.enter_context(Hermes(operating.read_and_reply))
        web = Server(
            tmp_path,
            *arguments_of("web")[1:],
            role="web",
            **with_compose_password(postgres, tmp_path),
            REDIS_URL=redis.url,
            ARTIFACTBRIDGE_PUBLIC_URL=f"https://localhost:{caddy.port}",
            ARTIFACTBRIDGE_METRICS_TOKEN="scraper",
        )
        # All at once, so that they race to make the keys and to migrate.
        worker, scheduler = (
            stack.enter_context(Process(*arguments_of(role), env=web.env, log=tmp_path / role))
            for role in ["worker", "scheduler"]
        )
        stack.enter_context(web)
        stack.enter_context(caddy.configure(web.port))
        for role in ["worker", "scheduler"]:
            check = SERVICES[role]["healthcheck"]["test"][1].replace("/tmp/", f"{tmp_path}/{role}-")
            eventually(
                lambda check=check: subprocess.run(["sh", "-c", check]).returncode == 0, 60, 1
            )
        probe = json.loads(re.search(r'CMD (\["python".*)', (ROOT / "Dockerfile").read_text())[1])
        subprocess.run([web.command[0], "-c", probe[2].replace("8000", str(web.port))], check=True)

        hermes.tools_ssl_context = trust = ssl.create_default_context(cafile=caddy.root)
        browser = stack.enter_context(httpx.Client(base_url=caddy.url, verify=trust))
        operating.become_first_admin(browser, web)
        admin = admin_of(web, url=caddy.url, verify=trust)
        agent = admin.add_agent("Hermes", hermes)
        task = operating.runs_a_task(admin)
        operating.hears_the_result(browser, admin)

        admin.post(f"/agents/{agent['id']}/pause")
        admin.ask(task["room_id"], "@Hermes Wait")
        for _ in range(20):
            httpx.post(web.tools_url, json={}, verify=False)
        assert httpx.get(f"{web.url}/metrics").status_code == 401
        # Whichever process answers, it reports the calls of both.
        for figures in (metrics(web.url) for _ in range(6)):
            assert figures["tool_call_seconds_count", "artifactbridge_delegation_read_room"] == 2
            assert sum(n for key, n in figures.items() if key[0] == "tool_refusals_total") == 20
            assert (figures["tasks", "queued"], figures["recent_tasks", "answered"]) == (1, 2)
            assert figures["queue_age_seconds",] > 0

        # Celery logs a traceback if the outage below catches it acknowledging a message.
        assert "Traceback" not in worker.log.read_text()
        redis.stop()
        assert httpx.get(f"{web.url}/readyz").json()["status"] == "degraded"
        postgres.stop()
        assert httpx.get(f"{web.url}/readyz").status_code == 503
        assert metrics(web.url)["database_up",] == 0
        assert "start PostgreSQL" in command(
            "web", "--port", 0, env=web.env | {"REDIS_URL": redis.start().url}, succeeds=False
        )
        postgres.start()
        assert httpx.get(f"{web.url}/readyz").json()["status"] == "ok"

        web.kill()
        eventually(lambda: is_free(web.port))
        web.start()
        assert [process.stop() for process in (web, worker, scheduler)] == [0, 0, 0]
        assert "Traceback" not in web.log.read_text()


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False
