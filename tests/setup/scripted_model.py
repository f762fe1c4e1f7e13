"""A model that follows a script, behind as much of Anthropic's Messages API as Claude Code needs."""

import json
import threading
import uuid
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


def use(tool, /, **arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": arguments}


class Conversation:
    """Makes one tool call, or a list of them, each turn. `requests` has all that the model was sent at each turn."""

    def __init__(self, prompt, calls):
        self.prompt = prompt
        self.calls = calls
        self.requests = {}

    def answer(self, request):
        # The turn is read from the request, so that a retry does not advance the script.
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        self.requests[turn] = request
        return self.calls[turn] if turn < len(self.calls) else None

    def counts(self, text):
        """How often the text stands in each turn's request. A request repeats the turns before it."""
        return [json.dumps(request).count(text) for request in self.requests.values()]

    def results(self):
        """The results of the tool calls, as the last turn saw them."""
        messages = self.requests[len(self.calls)]["messages"]
        blocks = [block for message in messages if isinstance(message["content"], list) for block in message["content"]]
        return [block for block in blocks if block["type"] == "tool_result"]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Messages)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.conversations = []

    def expect(self, prompt, *calls):
        """Scripts the conversation that opens with this prompt, which may be a subagent's task."""
        self.conversations.append(Conversation(prompt, calls))
        return self.conversations[-1]

    def call_for(self, request):
        # A request without tools is the client's own errand, such as naming the session.
        if not request.get("tools"):
            return None
        opening = json.dumps(next(message for message in request["messages"] if message["role"] == "user"))
        return next((known.answer(request) for known in self.conversations if known.prompt in opening), None)


@contextmanager
def scripted_model():
    with ScriptedModel() as model:
        thread = threading.Thread(target=model.serve_forever, kwargs={"poll_interval": 0.05})
        thread.start()
        try:
            yield model
        finally:
            model.shutdown()
            thread.join()


class _Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if urlsplit(self.path).path != "/v1/messages" or not request.get("stream"):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        call = self.server.call_for(request)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self._stream(request["model"], call)

    def _stream(self, model, call):
        usage = {"input_tokens": 1, "output_tokens": 1}
        empty = {"type": "message", "role": "assistant", "content": [], "model": model, "usage": usage}
        self._emit("message_start", message=empty | {"id": f"msg_{uuid.uuid4().hex}"})
        if call:
            for index, one in enumerate(call if isinstance(call, list) else [call]):
                self._block(index, one | {"input": {}}, type="input_json_delta", partial_json=json.dumps(one["input"]))
        else:
            self._block(0, {"type": "text", "text": ""}, type="text_delta", text="That is all.")
        self._emit("message_delta", delta={"stop_reason": "tool_use" if call else "end_turn"}, usage=usage)
        self._emit("message_stop")

    def _block(self, index, opening, **delta):
        self._emit("content_block_start", index=index, content_block=opening)
        self._emit("content_block_delta", index=index, delta=delta)
        self._emit("content_block_stop", index=index)

    def _emit(self, event, **fields):
        self.wfile.write(f"event: {event}\ndata: {json.dumps({'type': event} | fields)}\n\n".encode())

    def log_message(self, *arguments):
        pass
