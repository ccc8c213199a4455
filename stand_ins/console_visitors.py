"""Two visitors to the console: a real browser, and a client with no script that fills in the forms it is given."""

import re
import shutil
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser

import httpx
from playwright.sync_api import sync_playwright

from stand_ins.api_server import root, until

BROWSERS = {name: shutil.which(name) for name in ("chromium", "firefox-esr")}
ENTRANCE = re.compile("/in/[0-9a-f]{32}")
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}


def link_for(api):
    return root(api, api.post("/sign-in-links").raise_for_status().json()["path"])


def beside(page, address):
    """The address in the console that a browser's page is in."""
    return page.url[: ENTRANCE.search(page.url).end()] + address


@contextmanager
def launched(name):
    """It can resolve no name, so that neither a page nor the browser itself reaches another host."""
    program = BROWSERS[name]
    assert program, f"This needs a browser. On Debian: apt install {name}"
    with sync_playwright() as playwright:
        if name == "chromium":
            offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
            browser = playwright.chromium.launch(executable_path=program, args=offline)
        else:
            offline = {"network.dns.disabled": True, "network.proxy.type": 0}
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=offline
            )
        with closing(browser):
            yield browser


@dataclass
class Form:
    action: str
    fields: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)
    """The attributes of each, by its label."""


class Page(HTMLParser):
    """Its addresses are as the routes have them, without the entrance."""

    def __init__(self, response):
        super().__init__()
        self.status, self.path = response.status_code, ENTRANCE.sub("", response.url.path)
        self.html = ENTRANCE.sub("", response.text)
        self.forms, self.links, self.tags, self._text, self._open = [], [], [], [], ("", {}, 0)
        self.feed(self.html)
        self.text = " ".join("".join(self._text).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, attributes := dict(attributes)))
        if tag == "form":
            self.forms.append(Form(attributes["action"]))
        elif tag == "input" and "name" in attributes and attributes.get("type") != "checkbox":
            self.forms[-1].fields.append((attributes["name"], attributes.get("value", "")))
        elif tag in ("button", "textarea"):
            self._open = (tag, attributes, len(self._text))
        elif tag == "a":
            self.links.append(attributes["href"])

    def handle_data(self, data):
        self._text.append(data)

    def handle_endtag(self, tag):
        opened, attributes, start = self._open
        if tag == opened == "button":
            self.forms[-1].buttons["".join(self._text[start:]).strip()] = attributes
        elif tag == opened == "textarea" and self.forms:
            self.forms[-1].fields.append((attributes["name"], "".join(self._text[start:]).removeprefix("\n")))
        if tag not in ("ins", "del", "a", "bdi", "code"):
            self._text.append(" ")

    def form(self, label):
        found = [form for form in self.forms if label in form.buttons]
        assert found, f"no {label!r} in: {self.text}"
        return found[0]

    def value(self, label, name):
        return dict(self.form(label).fields)[name]


class Visitor:
    def __init__(self, api):
        self.client = httpx.Client(base_url=root(api), follow_redirects=True, trust_env=False, verify=False, timeout=60)
        self.client.event_hooks["response"] = [self._enter]
        self.page = None

    def _enter(self, response):
        """As a browser's address bar does, it keeps the entrance that it was led to."""
        if entrance := ENTRANCE.match(response.headers.get("location", "")):
            self.client.base_url = response.url.join(entrance[0])

    def close(self):
        self.client.close()

    def open(self, address, **query):
        self.page = Page(self.client.get(address, params=query or None))
        return self.page

    def press(self, label, on=None, **typed):
        """Sends the form that has this button, with line breaks as a browser sends them."""
        form, data = (on or self.page).form(label), {}
        button = form.buttons[label]
        for name, value in form.fields + ([(button["name"], button["value"])] if "name" in button else []):
            data.setdefault(name, []).append(value)
        data |= {name: value if isinstance(value, list) else [value] for name, value in typed.items()}
        data = {name: [re.sub("\r?\n", "\r\n", value) for value in values] for name, values in data.items()}
        self.page = Page(self.client.post(button.get("formaction", form.action), data=data))
        return self.page

    def wait(self):
        """Refreshes until nothing on the page is under way."""
        until(lambda: "data-busy" not in self.open(self.page.path).html)
        return self.page

    def crawl(self, *starts):
        """Every page that links lead to, by its address."""
        found, waiting = {}, ["/", *starts]
        while waiting:
            if (address := waiting.pop().partition("#")[0]) and address not in found:
                found[address] = self.open(address)
                waiting += found[address].links
        return found


@contextmanager
def signed_in(api):
    with closing(Visitor(api)) as visitor:
        visitor.open(link_for(api))
        visitor.open("/inbox")
        yield visitor
