"""The shortest call that shows a model to be usable: it answers, and keeps to a schema."""

from stillhouse.errors import CallFailed
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, ChatModel, Task
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Model
from stillhouse.llm.schema import Constraints
from stillhouse.store.files import read_editable
from stillhouse.store.packaged import PACKAGED
from stillhouse.store.records import Record
from stillhouse.store.settings import Sampling

_CHOICES: Constraints = {"colour": {"enum": ["yellow", "green", "brown"]}, "seal": {"enum": ["kept"]}}


class _Probe(Record):
    colour: str
    seal: str = ""
    """Only the schema asks for it. It has a default, or the repair would name it and an obedient model add it."""


def probe(server: Model, model: ChatModel) -> None:
    # The packaged prompts, so that the server can be checked when the home cannot.
    prompts = {"probe": read_editable(PACKAGED / "probe.md"), "repair": read_editable(PACKAGED / "pipeline/repair.md")}
    task = Task(model=model, sampling=Sampling(reply_tokens=128), prompts=prompts, seed="doctor")
    reply = Chat(server, task).ask([Section("user", fill(prompts["probe"]))], _Probe, _CHOICES)
    if not reply.seal:
        raise CallFailed(
            f"The server ignores the reply schema for {model.name}, so many calls would fail. mlx_lm.server does "
            "that, and so does an older Ollama with an MLX model. Use a current Ollama, or llama-server."
        )
