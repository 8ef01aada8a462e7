"""How a message reads in Slack's client, and whom it notifies."""

import re

from tests.fakes.chat import Seen

_MENTION = re.compile(r"<(?:@([UW]\w+)|!(channel|here|everyone|subteam\^\w+))(?:\|[^>]*)?>")
_BARE_MENTION = re.compile(r"(?<!\w)@(channel|here|everyone)\b")


def typed(text, users=(), channels=()):
    """What Slack makes of what a person types. `@` or `#` and an id stands for picking it."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"(?<![\w;/])@(\w+)", lambda at: f"<{at[0]}>" if at[1] in users else at[0], text)
    text = re.sub(r"#(\w+)", lambda at: f"<{at[0]}>" if at[1] in channels else at[0], text)
    return re.sub(r"https?://[^\s|]+", r"<\g<0>>", text)


def content(arguments, default_parse="none"):
    """What is stored of a post, with bare mentions linked where the arguments ask for it."""
    text = arguments.get("text") or ""
    link_names = arguments.get("link_names") in (True, "1", "true")
    if link_names or arguments.get("parse", default_parse) != "none":
        text = _BARE_MENTION.sub(r"<!\1>", text)
    return {"text": text[:40_000], "blocks": arguments.get("blocks") or []}


def controls(message):
    """Each button, picker and menu, by its label."""
    return [
        ((element.get("text") or element["placeholder"])["text"], element)
        for block in message.get("blocks", ())
        if block["type"] == "actions"
        for element in block["elements"]
    ]


def seen_home(view):
    return seen(None, {"ts": view["id"], "text": "", "blocks": view["blocks"], "view": view})


def seen(channel, message):
    # Beside blocks the `text` is not shown, but it still notifies.
    fallback, pings = _markup(message["text"])
    lines = []
    for block in message["blocks"]:
        for line, pinged in _read(block):
            lines.append(line)
            pings += pinged
    return Seen(
        id=message["ts"],
        text="\n".join(lines) if message["blocks"] else fallback,
        controls=tuple(label for label, _ in controls(message)),
        thread=message.get("thread_ts"),
        pings=tuple(dict.fromkeys(pings)),
        raw={**message, "channel": channel},
        stressed=tuple(
            span["text"]
            for part, span in _spans(message)
            if part == "rich_text_quote" and span.get("style", {}).get("bold")
        ),
        links=tuple(span["url"] for _, span in _spans(message) if span["type"] == "link"),
    )


def _spans(message):
    rich = (block for block in message["blocks"] if block["type"] == "rich_text")
    return [
        (p["type"], span) for block in rich for p in block["elements"] for span in p["elements"]
    ]


def _read(block):
    match block["type"]:
        case "header" | "section":
            yield _text_object(block["text"])
        case "context":
            yield from map(_text_object, block["elements"])
        case "rich_text":
            for part in block["elements"]:
                spans = part["elements"]
                pings = [s.get("user_id") or s["range"] for s in spans if _is_mention(s)]
                yield "".join(map(_span, spans)), pings


def _is_mention(span):
    return span["type"] in ("user", "broadcast")


def _span(span):
    if _is_mention(span):
        return "@" + (span.get("user_id") or span["range"])
    return span.get("text") or span["url"]


def _text_object(value):
    if value["type"] == "plain_text":
        return value["text"], []
    text = value["text"] if value.get("verbatim") else _BARE_MENTION.sub(r"<!\1>", value["text"])
    return _markup(text)


def _markup(text):
    pings = [user or group for user, group in _MENTION.findall(text)]
    text = _MENTION.sub(lambda found: "@" + (found[1] or found[2]), text)
    text = re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", lambda found: found[2] or found[1], text)
    text = re.sub(r"(?<!\w)([*_~`])(\S(?:.*?\S)?)\1(?!\w)", r"\2", text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"), pings
