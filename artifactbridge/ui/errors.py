"""Errors as pages, or as the REST error shape for callers that are not browsers."""

from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render, resolve_url
from django_htmx.http import HttpResponseClientRedirect

from artifactbridge.core.errors import Forbidden, NotFound, Refusal, Unauthorized

HEADINGS = {403: "Not allowed", 404: "Nothing here", 500: "Something went wrong"}


class RefusalMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if "HX-Request" in request.headers and response.status_code in {302, 303}:
            return _navigation(request, response["Location"])
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal_response(request, error) if isinstance(error, Refusal) else None


def _navigation(request: HttpRequest, url: str) -> HttpResponse:
    """A redirect loads a whole page, unless that would drop what a signed-out person typed."""
    if not request.user.is_authenticated and url.startswith(f"{resolve_url(settings.LOGIN_URL)}?"):
        signed_out = Unauthorized("You are signed out. Sign in from another tab, then try again.")
        return refusal_response(request, signed_out)
    return HttpResponseClientRedirect(url)


def refusal_response(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if request.path.startswith("/api/") or "HX-Request" in request.headers:
        return JsonResponse(refusal.body(), status=refusal.status)
    context = {"refusal": refusal, "heading": HEADINGS.get(refusal.status, "That did not work")}
    return render(request, "ui/error.html", context, status=refusal.status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The server could not read this request."
    if isinstance(exception, DisallowedHost):
        message = (
            f"This server expects to be opened at {settings.PUBLIC_URL}."
            " To use another address, set ARTIFACTBRIDGE_PUBLIC_URL to it."
        )
    return refusal_response(request, Refusal(message))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_response(request, Forbidden("You are not allowed to do this."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "This form has expired or came from another address. Reload the page and try again."
        f" Cookies must be allowed, and this server expects to be opened at {settings.PUBLIC_URL}."
    )
    return refusal_response(request, Forbidden(message, code="csrf_failed"))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_response(request, NotFound("There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    failure = Refusal(
        "The server could not finish this request. Try again; its log has the cause.",
        code="server_error",
    )
    failure.status = 500
    return refusal_response(request, failure)
