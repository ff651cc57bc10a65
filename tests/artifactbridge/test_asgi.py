import httpx


def test_static_files_are_served_from_the_packages(server):
    script = httpx.get(f"{server.url}/static/django_htmx/django-htmx.js", verify=False)
    assert (script.status_code, script.headers["cache-control"]) == (200, "max-age=300, public")
    assert httpx.get(f"{server.url}/static/%2e%2e/manage.py", verify=False).status_code == 404


def test_a_chunked_body_is_read_and_a_large_one_is_refused(rest, member):
    def post(*chunks):
        headers = {"Content-Type": "application/json"}
        return rest(member).post("/rooms", content=iter(chunks), headers=headers)

    assert post(b'{"title":', b'"Chunked"}').json()["title"] == "Chunked"
    assert post(b'{"title":"', b"x" * 2**21, b'"}').json()["error"]["code"] == "too_large"
