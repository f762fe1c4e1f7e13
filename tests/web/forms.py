"""Reads a page's forms, and sends them as a browser without JavaScript would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urlencode

from tests.web.serving import SHOP

BROWSER = {"Accept": "text/html", "Origin": "http://127.0.0.1:4242"}


@dataclass
class Form:
    action: str
    fields: list = field(default_factory=list)
    boxes: list = field(default_factory=list)

    @property
    def ids(self):
        return [value for name, value in self.fields if name == "id"]

    def send(self, client, action=None, /, **typed):
        """A list gives a field several values, and an empty one leaves it out."""
        kept = [(name, value) for name, value in self.fields if name not in typed]
        body = urlencode([*kept, *typed.items()], doseq=True)
        headers = BROWSER | {"Content-Type": "application/x-www-form-urlencoded"}
        return client.post(action or self.action, content=body, headers=headers)


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.named, self.textarea = [], {}, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append(Form(given.get("action", "")))
            self.named[given.get("id")] = self.forms[-1]
        elif tag in ("input", "textarea") and "name" in given:
            form = self.named[given["form"]] if "form" in given else self.forms[-1]
            if given.get("type") == "checkbox" and "checked" not in given:
                if given.get("class") != "scripted":
                    form.boxes.append(given.get("value", given["name"]))
            else:
                form.fields.append((given["name"], given.get("value", "on" if "checked" in given else "")))
            self.textarea = form if tag == "textarea" else None

    def handle_data(self, data):
        if self.textarea:
            self.textarea.fields[-1] = (self.textarea.fields[-1][0], data.removeprefix("\n"))

    def handle_endtag(self, tag):
        self.textarea = None


def form_in(response, verb, *records):
    """The first form that posts to `verb`, with just these records. The bulk form has none until they are ticked."""
    reader = _Reader()
    reader.feed(response.text)
    ids = [record.id for record in records]
    return next(form for form in reader.forms if form.action.endswith(f"/{verb}") and form.ids == ids)


def opened(client, path, verb, *records):
    return form_in(client.get(path, headers=BROWSER), verb, *records)


def as_shown(client, *ids, base=SHOP):
    """The fields of an action on these ids, each with the version that its own page shows now."""
    fields = {"id": ids}
    for id in ids:
        reader = _Reader()
        reader.feed(client.get(f"{base}/{'prescriptions' if id.startswith('r') else 'pills'}/{id}").text)
        on_page = dict(field for form in reader.forms for field in form.fields)
        fields[f"seen:{id}"] = on_page[f"seen:{id}"]
    return fields
