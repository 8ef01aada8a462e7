"""Anthropic's Messages API as Claude Code streams it, saying what a test has scripted."""

import itertools
import json

from tests.fakes.serving import LocalServer, Reply


def use(tool, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


def error(status, kind, message):
    return Reply(status, {"type": "error", "error": {"type": kind, "message": message}})


class ScriptedModel(LocalServer):
    """A step is words, a `use`, a list of those, or an `error`. The last step is repeated."""

    def __init__(self):
        super().__init__()
        self._numbers = itertools.count()
        self.script("Done.")

    def script(self, *steps):
        self._steps, self.asked = list(steps), []

    def results(self):
        """What the tools gave back, as the model last saw it."""
        contents = [message["content"] for message in self.asked[-1]["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return [json.dumps(b["content"]) for b in blocks if b["type"] == "tool_result"]

    def answer(self, request):
        if request.path != "/v1/messages":
            return error(404, "not_found_error", "Not found")
        asked = json.loads(request.body)
        step = "Fine."
        # A request without tools is the client's own, such as for a title.
        if asked.get("tools"):
            self.asked.append(asked)
            step = self._steps.pop(0) if self._steps[1:] else self._steps[0]
        if isinstance(step, Reply):
            return step
        events = self._events(asked["model"], step if isinstance(step, list) else [step])
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return Reply(200, stream.encode(), {"Content-Type": "text/event-stream"})

    def _events(self, model, blocks):
        usage = {"input_tokens": 10_000, "output_tokens": 100}
        message = {"id": f"msg_{next(self._numbers)}", "type": "message", "role": "assistant"}
        message |= {"model": model, "content": [], "stop_reason": None, "usage": usage}
        yield {"type": "message_start", "message": message}
        for index, block in enumerate(blocks):
            if isinstance(block, str):
                start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": block}
            else:
                start = block | {"id": f"toolu_{next(self._numbers)}", "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "end_turn" if all(isinstance(block, str) for block in blocks) else "tool_use"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}
