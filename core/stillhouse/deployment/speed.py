"""How long an answer takes on this machine, and what would mend a slow one."""

import platform
import secrets
import time
from collections.abc import Mapping
from datetime import datetime, timedelta

from stillhouse.deployment.probing import probe
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.hearing import heard_by
from stillhouse.llm.prompts import fill
from stillhouse.store.files import read_editable
from stillhouse.store.packaged import PACKAGED, unrelated_sentences
from stillhouse.store.records import Record
from stillhouse.store.settings import Sampling
from stillhouse.workspace import Workspace

USUALLY_READ = 800
USUALLY_WRITTEN = 60
SLOW_SECONDS = 20
STAYS_FRESH = timedelta(minutes=5)
SMALLER_MODEL = "qwen3.5:4b"
SMALL_BYTES = 4 * 10**9


class Speed(Record):
    model: str
    size_bytes: int
    place: str
    """The variant of Compose that says where Ollama runs."""
    at: datetime
    seconds: float
    """Of a usual answer, with no prompt cache."""

    @property
    def is_slow(self) -> bool:
        return self.seconds > SLOW_SECONDS


def time_model(workspace: Workspace) -> Speed:
    """The caller has the model's turn. A server and `make up` both ask at the start, and one timing serves them."""
    known = known_speed(workspace)
    if known and abs(workspace.clock() - known.at) < STAYS_FRESH:
        return known
    model = workspace.chat_model()
    probe(workspace.server, model)  # It loads the model, which must not count.
    sentences = "\n".join(unrelated_sentences())
    prompt = fill(read_editable(PACKAGED / "timing.md"), nonce=secrets.token_hex(4), sentences=sentences)
    task = Task(model=model, sampling=Sampling(reply_tokens=64), prompts={}, seed="timing")
    moments = [time.monotonic()]
    with heard_by(lambda _: moments.append(time.monotonic())):
        reply = Chat(workspace.server, task).write([Section("user", prompt)])
    moments.append(time.monotonic())
    began, first_word = moments[:2]
    reading = (first_word - began) / max(reply.prompt_tokens, 1)
    writing = (moments[-1] - first_word) / max(reply.reply_tokens, 1)
    speed = Speed(
        model=workspace.settings.model.chat,
        size_bytes=workspace.server.describe(model.name).size_bytes,
        place=_place(workspace.environment),
        at=workspace.clock(),
        seconds=round(reading * USUALLY_READ + writing * USUALLY_WRITTEN, 1),
    )
    workspace.database.set_fact("speed", speed.model_dump_json())
    return speed


def known_speed(workspace: Workspace) -> Speed | None:
    speed = workspace.database.fact_as(Speed, "speed")
    now = workspace.settings.model.chat, _place(workspace.environment)
    return speed if speed and (speed.model, speed.place) == now else None


def remark_on(speed: Speed, environment: Mapping[str, str]) -> str:
    said = f"An answer of {speed.model} takes about {max(speed.seconds, 1):.0f} second(s) here."
    return f"{said} {_remedy(speed, environment)}" if speed.is_slow else said


def _remedy(speed: Speed, environment: Mapping[str, str]) -> str:
    variant = environment.get("STILLHOUSE_VARIANT", "")
    if variant and not speed.place and _may_be_a_mac():
        command = "make up" if variant == "standard" else "deploy/variant.sh air-gapped host-ollama"
        return f"A container gets no GPU on a Mac. Start Ollama on the Mac itself, and run `{command}`."
    if variant == "standard" and not environment.get("STILLHOUSE_CHOSEN"):
        return "Run `make up`, which looks for a GPU and for this machine's own Ollama."
    if speed.size_bytes <= SMALL_BYTES or variant not in ("", "standard"):
        return "It needs a GPU, or a faster machine."
    if variant:
        return f"A smaller model is faster: `echo OLLAMA_MODEL={SMALLER_MODEL} >> .env && make up`."
    return f"A smaller model is faster: `ollama pull {SMALLER_MODEL} && export OLLAMA_MODEL={SMALLER_MODEL}`."


def _place(environment: Mapping[str, str]) -> str:
    return environment.get("STILLHOUSE_VARIANT_OLLAMA", "")


def _may_be_a_mac() -> bool:
    """From inside a container, by Docker Desktop's kernel or by the processor."""
    return "linuxkit" in platform.release() or platform.machine() == "aarch64"
