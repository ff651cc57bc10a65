"""Shows HTML from anyone with an opaque origin and no network."""

from django.http import HttpResponse
from django.utils.html import format_html

POLICY = "; ".join(
    [
        "sandbox allow-scripts",
        "default-src 'none'",
        "script-src 'unsafe-inline' 'unsafe-eval' data: blob:",
        "style-src 'unsafe-inline' data:",
        *(f"{kind}-src data: blob:" for kind in ["img", "font", "media"]),
        "form-action 'none'",
        "frame-ancestors 'self'",
    ]
)
# No policy stops a page from navigating itself away, but its parent's does. So the HTML is an
# inner frame, which inherits this page's policy, even when the preview fills a tab.
WRAPPER = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<link rel="icon" href="data:,">'
    '<iframe title="{title}" sandbox="allow-scripts" srcdoc="{html}"'
    ' style="position:fixed;inset:0;width:100%;height:100%;border:0;background:#fff"></iframe>'
)
# Keeps links to #anchors inside the frame.
BASE = '<base href="about:srcdoc">'


def sandboxed(title: str, html: str) -> HttpResponse:
    page = format_html(WRAPPER, title=title, html=BASE + html.removeprefix("\ufeff"))
    headers = {
        "Content-Security-Policy": POLICY,
        "X-Frame-Options": "SAMEORIGIN",
        "X-DNS-Prefetch-Control": "off",
        "Referrer-Policy": "no-referrer",
    }
    return HttpResponse(page, headers=headers)
