"""The frame of the few pages that people open from a link."""

from fastapi.responses import HTMLResponse

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Scrubjay</title>
<style>
body {{ font: 17px/1.5 system-ui; max-width: 40em; margin: 2em auto; padding: 0 1em }}
blockquote {{ margin: 1em 0; padding-left: 1em; border-left: 3px solid #bbb;
  white-space: pre-wrap; overflow-wrap: anywhere }}
textarea {{ display: block; width: 100%; box-sizing: border-box; font: inherit }}
button {{ font: inherit; margin: .6em .6em 0 0; padding: .4em .9em }}
</style><form method="post">{}</form></html>"""


def html_page(escaped: str, status: int = 200) -> HTMLResponse:
    return HTMLResponse(_PAGE.format(escaped), status, _HEADERS)
