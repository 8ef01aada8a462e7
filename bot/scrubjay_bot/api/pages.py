"""The frame of the few pages that people open from a link."""

from html import escape

from fastapi.responses import HTMLResponse
from linkify_it import LinkifyIt

from scrubjay_bot.translations import locale

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_HEADERS = {"Referrer-Policy": "no-referrer", "Cache-Control": "no-store"}
_PAGE = """<!doctype html><html lang="{language}"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Scrubjay</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 17px/1.45 system-ui, sans-serif; max-width: 40em; margin: 1em auto; padding: 0 1em;
  overflow-wrap: anywhere }}
h1 {{ font-size: 1.3em; margin: 0 }}
small {{ display: block; margin: .6em 0; white-space: pre-wrap }}
blockquote {{ margin: .7em 0; padding-left: .8em; border-left: 3px solid #999;
  white-space: pre-wrap }}
textarea, input {{ display: block; width: 100%; box-sizing: border-box; font: inherit }}
input {{ min-height: 48px; margin-top: .4em; padding: 0 .5em }}
menu {{ display: flex; flex-wrap: wrap; gap: .5em; margin: .7em 0; padding: 0 }}
button {{ flex: 1 1 9em; min-height: 48px; font: inherit; color: inherit; background: none;
  border: 1px solid #888; border-radius: 8px; cursor: pointer }}
button.primary {{ flex-basis: 100%; color: #fff; background: #1a5fb4; border: 0 }}
</style><form method="post">{form}</form></html>"""


def html_page(escaped: str, status: int = 200, *, leads_away: bool = False) -> HTMLResponse:
    """A browser holds the redirects after a form to `form-action` too, hence `leads_away`."""
    policy = _POLICY if leads_away else f"{_POLICY}; form-action 'self'"
    page = _PAGE.format(language=locale().language, form=escaped)
    return HTMLResponse(page, status, {**_HEADERS, "Content-Security-Policy": policy})


def linked(text: str) -> str:
    """Escaped, with each web address a link that shows where it leads."""
    parts, done = [], 0
    for found in LinkifyIt(options={"fuzzy_link": False}).match(text) or ():
        if found.schema in ("http:", "https:"):
            url = escape(found.raw)
            parts += [escape(text[done : found.index]), f'<a href="{url}" rel="nofollow">{url}</a>']
            done = found.last_index
    return "".join(parts) + escape(text[done:])
