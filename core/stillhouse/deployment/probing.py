"""The shortest call that shows a model to be usable: it answers, and keeps to a schema."""

from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, ChatModel, Task
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Model
from stillhouse.store.files import read_editable
from stillhouse.store.packaged import PACKAGED
from stillhouse.store.records import Record
from stillhouse.store.settings import Sampling


class _Probe(Record):
    colour: str


def probe(server: Model, model: ChatModel) -> None:
    # The packaged prompts, so that the server can be checked when the home cannot.
    prompts = {"probe": read_editable(PACKAGED / "probe.md"), "repair": read_editable(PACKAGED / "pipeline/repair.md")}
    task = Task(model=model, sampling=Sampling(reply_tokens=128), prompts=prompts, seed="doctor")
    Chat(server, task).ask([Section("user", fill(prompts["probe"]))], _Probe, {"colour": {"maxLength": 30}})
