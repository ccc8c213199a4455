"""Settings: the environment first, then `stillhouse.toml`, then the defaults here."""

import difflib
import tomllib
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from stillhouse.errors import BadInput, first_problem
from stillhouse.store.files import read_editable, write_atomically
from stillhouse.store.records import Record, canonical
from stillhouse.store.upgrading import without_retired_settings

SHORTEST_SECRET = 8
MAX_PERIOD_MINUTES = 1440
OFTEN_CHANGED = (
    "agent.purpose",
    "model.base_url",
    "model.chat",
    "model.embedding",
    "model.context_tokens",
    "memory.folders",
    "outward.communities",
    "outward.autonomy",
    "heartbeat.enabled",
    "schedule.hour",
    "backup.keep",
    "server.allowed_hosts",
)

Autonomy = Literal["approve", "guarded", "auto"]
"""From the least free to the most."""
Purpose = Literal["assistant", "moltbook"]


class Table(Record):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class AgentSettings(Table):
    purpose: Literal[Purpose, ""] = Field("", description="assistant or moltbook. It decides what the console shows.")


class ModelSettings(Table):
    base_url: str = Field("http://127.0.0.1:11434", description="Where Ollama listens (OLLAMA_BASE_URL).")
    trusted_hosts: tuple[str, ...] = Field((), description="Hosts allowed besides loopback (OLLAMA_TRUSTED_HOSTS).")
    chat: str = Field("qwen3.5:9b", min_length=1, description="The model that reads and writes (OLLAMA_MODEL).")
    embedding: str = Field(
        "nomic-embed-text",
        min_length=1,
        description="The embedder (OLLAMA_EMBEDDING_MODEL). After a change, run `stillhouse reindex`.",
    )
    reranker: str = Field("", description="The folder of a cross-encoder other than the one that `fetch` gets.")
    download_note: str = Field("", description="A file that tells of the models' download (STILLHOUSE_DOWNLOAD_NOTE).")
    context_tokens: int = Field(16384, ge=2048, description="The window of every call, or the model's own if less.")
    timeout_seconds: float = Field(900, gt=0, le=86400, description="For a whole call. Silence gets a tenth of it.")
    retries: int = Field(2, ge=0, le=10, description="Further tries after a lost connection or a 5xx.")
    backend: str = Field("ollama", min_length=1, description="For chat: ollama, openai, or an installed package's.")
    embedding_backend: Literal["ollama", "openai"] = Field("ollama", description="For embeddings: ollama or openai.")
    openai_url: str = Field("http://127.0.0.1:8080/v1", description="Where a server with OpenAI's API listens.")
    openai_embedding_url: str = Field("", description="The same for embeddings, if another server gives them.")


class Sampling(Table):
    """Every value is sent, because a model's own defaults may not suit the task."""

    temperature: float = Field(0.3, ge=0, le=2)
    top_p: float = Field(0.9, gt=0, le=1)
    top_k: int = Field(20, ge=1)
    presence_penalty: float = Field(0, ge=-2, le=2)
    reply_tokens: int = Field(2048, ge=64, description="The longest reply, up to a third of the window.")


class DistillSettings(Sampling):
    temperature: float = Field(0, ge=0, le=2)
    batch_characters: int = Field(16000, ge=500, description="The most episode text in one call.")
    batch_episodes: int = Field(1, ge=1, le=50, description="The most episodes in one call.")
    least_worth: float = Field(
        0.9, ge=0, le=1, description="How sure the model must be that an episode teaches something. 0 takes all."
    )
    noise_gate: bool = Field(True, description="Set aside the episodes that match views/noise.md.")


class EvolveSettings(Sampling):
    temperature: float = Field(0, ge=0, le=2)
    reply_tokens: int = Field(768, ge=64, description="The longest reply, up to a third of the window.")
    comparisons: int = Field(144, ge=0, description="The most pairs of patterns in one run; the rest wait. 0 is none.")


class MemorySettings(Table):
    archive_faded: bool = Field(True, description="Archive patterns whose strength has faded.")
    journal_days: int = Field(90, ge=0, le=36500, description="How long a run can be replayed. 0 means for ever.")
    engagement_days: int = Field(
        90, ge=0, le=36500, description="How long excerpts of what it did on a platform can be found. 0 means for ever."
    )
    nightly_imported: int = Field(200, ge=0, description="The most imported episodes that one cycle distills.")
    folders: tuple[str, ...] = Field((), description="Folders of your own notes that `serve` follows, besides notes/.")


class LayerSettings(Sampling):
    reply_tokens: int = Field(1024, ge=64, description="The longest reply, up to a third of the window.")
    enabled: bool = Field(True, description="Whether this layer runs at all.")
    every_days: int = Field(7, ge=0, le=36500, description="The days between two of its runs in a cycle.")
    proposals: int = Field(3, ge=1, le=100, description="The most proposals from one run.")


class MonthlySettings(LayerSettings):
    every_days: int = Field(30, ge=0, le=36500, description="The days between two of its runs in a cycle.")


class NightlySettings(LayerSettings):
    every_days: int = Field(0, ge=0, le=36500, description="The days between two of its runs. 0 is in every cycle.")


class CorrectionsSettings(NightlySettings):
    proposals: int = Field(6, ge=1, le=100, description="The most proposals from one run.")


class InsightSettings(LayerSettings):
    likeness: float = Field(0.45, gt=0, lt=1, description="How alike a theme's patterns are. 0 is unrelated.")


class RulesSettings(MonthlySettings):
    most_rules: int = Field(7, ge=0, description="No rule is proposed once there are this many.")


class StocktakeSettings(MonthlySettings):
    unused_days: int = Field(30, ge=1, le=36500, description="A skill unused for this long is proposed for retirement.")


class GateSettings(Table):
    queue: int = Field(10, ge=0, description="The most proposals that may wait for you.")
    trial_cases: int = Field(12, ge=0, le=60, description="The most cases in one trial. Each takes two calls.")


class ChatSettings(Sampling):
    temperature: float = Field(0.6, ge=0, le=2)
    reply_tokens: int = Field(1024, ge=64, description="The longest reply, up to a third of the window.")
    skills: int = Field(3, ge=0, le=20, description="The most skills in one prompt.")
    cases: int = Field(4, ge=0, le=100, description="The most cases in one prompt.")
    patterns: int = Field(6, ge=0, le=100, description="The most recalled patterns in one prompt.")
    excerpts: int = Field(8, ge=0, le=100, description="The most excerpts for a fact. A list may take more.")
    episodes: int = Field(8, ge=0, le=100, description="The most episodes of the last day, if you ask about it.")


class OutwardSettings(Sampling):
    temperature: float = Field(0.7, ge=0, le=2)
    reply_tokens: int = Field(1024, ge=64, description="The longest reply, up to a third of the window.")
    communities: tuple[str, ...] = Field((), max_length=20, description="Those to read and post in, besides the feed.")
    relevance: float = Field(0.8, ge=0, le=1, description="The score that a post needs against prompts/domain.md.")
    known_relevance: float = Field(0.6, ge=0, le=1, description="The same, for someone the agent has written to.")
    comments: int = Field(20, ge=0, description="The most in 24 hours, as are the next five.")
    replies: int = Field(20, ge=0)
    posts: int = Field(2, ge=0)
    upvotes: int = Field(5, ge=0)
    follows: int = Field(1, ge=0)
    per_author: int = Field(3, ge=1)
    queue: int = Field(20, ge=0, description="Drafting stops while this many wait to go out.")
    expire_hours: int = Field(48, ge=1, le=8760, description="How long a draft may wait.")
    scheduled: bool = Field(True, description="Whether an adapter that keeps running gets periods by itself.")
    minutes: int = Field(60, ge=0, le=MAX_PERIOD_MINUTES, description="The length of a scheduled period.")
    rest_hours: int = Field(5, ge=1, le=8760, description="The time between two of them.")
    autonomy: Autonomy = Field("approve", description="Their level: approve, guarded or auto.")


class ContemplationSettings(Sampling):
    temperature: float = Field(0.6, ge=0, le=2)
    reply_tokens: int = Field(768, ge=64, description="The longest reply, up to a third of the window.")
    folder: str = Field("insights", min_length=1, description="For kept insights: in the home, or an absolute path.")
    pattern_model: str = Field("", description="For thoughts of this type, instead of model.chat; and likewise below.")
    connection_model: str = ""
    question_model: str = ""
    general_model: str = ""


class DialogueSettings(Sampling):
    temperature: float = Field(0.7, ge=0, le=2)
    reply_tokens: int = Field(512, ge=64, description="The longest turn, up to a third of the window.")


class HeartbeatSettings(Sampling):
    reply_tokens: int = Field(640, ge=64, description="The longest reply, up to a third of the window.")
    enabled: bool = Field(False, description="Whether `serve` beats by itself, and standing narrows outward action.")
    every_minutes: int = Field(30, ge=1, le=10080, description="The time between two of those beats.")
    steps: int = Field(6, ge=1, le=20, description="The most steps of one goal.")
    goal_seconds: int = Field(900, ge=1, le=86400, description="After this long a goal begins nothing more.")
    goal_tokens: int = Field(16000, ge=2000, description="The most that one goal may read and write.")
    daily_tokens: int = Field(100000, ge=0, description="The same for all goals of a day.")
    escalate_after: int = Field(3, ge=1, le=20, description="You are asked when a matter has gone badly this often.")
    price: float = Field(0, ge=0, le=1e9, description="Of a million tokens, in any currency, for each goal's cost.")
    society: str = Field("", description="The folder of the society that it is in. `stillhouse society` sets it.")


class StandingSettings(Table):
    posture: Literal["guest", "resident"] = Field("resident", description="A guest has each action approved.")
    floor: int = Field(0, ge=0, le=100, description="Its standing never falls below this.")
    ceiling: int = Field(100, ge=0, le=100, description="Nor rises above this.")

    @model_validator(mode="after")
    def _is_ordered(self) -> "StandingSettings":
        if self.floor > self.ceiling:
            raise ValueError("the floor is above the ceiling")
        return self


class ScheduleSettings(Table):
    enabled: bool = Field(True, description="Whether `serve` runs a cycle each night.")
    hour: int = Field(3, ge=0, le=23, description="When, in this machine's time zone.")


class BackupSettings(Table):
    keep: int = Field(7, ge=0, le=3650, description="How many nightly backups `serve` keeps. 0 makes none.")


class ServerSettings(Table):
    port: int = Field(8765, ge=0, le=65535, description="Where `serve` listens, on loopback.")
    allowed_hosts: tuple[str, ...] = Field((), description="Names besides loopback's, for a proxy or a tunnel.")
    requests_per_second: int = Field(200, ge=1, le=10**6, description="For each token, over any ten seconds.")


class Settings(Table):
    agent: AgentSettings = AgentSettings()
    model: ModelSettings = ModelSettings()
    distill: DistillSettings = DistillSettings()
    evolve: EvolveSettings = EvolveSettings()
    memory: MemorySettings = MemorySettings()
    insight: InsightSettings = InsightSettings()
    skill_reflect: LayerSettings = LayerSettings()
    rules_distill: RulesSettings = RulesSettings()
    distill_identity: MonthlySettings = MonthlySettings()
    amend_constitution: MonthlySettings = MonthlySettings()
    stocktake: StocktakeSettings = StocktakeSettings()
    corrections: CorrectionsSettings = CorrectionsSettings()
    regressions: NightlySettings = NightlySettings()
    gate: GateSettings = GateSettings()
    chat: ChatSettings = ChatSettings()
    outward: OutwardSettings = OutwardSettings()
    contemplation: ContemplationSettings = ContemplationSettings()
    dialogue: DialogueSettings = DialogueSettings()
    heartbeat: HeartbeatSettings = HeartbeatSettings()
    standing: StandingSettings = StandingSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    backup: BackupSettings = BackupSettings()
    server: ServerSettings = ServerSettings()

    def of_layer(self, name: str) -> LayerSettings:
        settings: LayerSettings = getattr(self, name.replace("-", "_"))
        return settings


def load_settings(path: Path, environment: Mapping[str, str]) -> Settings:
    return parse_settings(_text_of(path), path, environment)


def retire_settings(path: Path) -> bool:
    """Write the file as it is read, without retired settings. Return whether it had any."""
    text = _text_of(path)
    if not path.exists() or text == read_editable(path):
        return False
    write_atomically(path.resolve(), text)  # A link to it stays a link.
    return True


def parse_settings(text: str, path: Path, environment: Mapping[str, str]) -> Settings:
    try:
        values = tomllib.loads(text)
        _refuse_unknown_names(path, values, Settings)
        settings = Settings.model_validate(values)
    except ValidationError as error:
        raise BadInput(f"{path}: {first_problem(error)}. Mend or remove that setting.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Mend that line.") from error
    return settings.model_copy(update={"model": with_environment(settings.model, environment)})


def with_environment(settings: ModelSettings, environment: Mapping[str, str]) -> ModelSettings:
    return settings.model_copy(update=_model_overrides(environment))


def secret_values(environment: Mapping[str, str]) -> tuple[str, ...]:
    """The secrets that this process was given, so that they can be recognised by value."""
    values = [
        value
        for name, value in environment.items()
        if name in ("STILLHOUSE_TOKEN", "MOLTBOOK_API_KEY", "QDRANT_API_KEY")
    ]
    redis = environment.get("REDIS_URL", "")
    if "@" in redis:
        values.append(urlsplit(redis).password or "")
    return tuple(value.strip() for value in values if len(value.strip()) >= SHORTEST_SECRET)


def settings_file(settings: Settings, shown: Container[str] = OFTEN_CHANGED) -> str:
    """Those that are not at their default, and commented out the `shown`, so that these follow later releases."""
    lines = ["# To change a setting, remove the # before its name. The manual's page Settings has more."]
    for name, table in settings:
        rows = []
        for key, field in type(table).model_fields.items():
            remark = f"  # {field.description}" if field.description else ""
            value = getattr(table, key)
            if value != field.default or f"{name}.{key}" in shown:
                rows.append(f"{'# ' if value == field.default else ''}{key} = {canonical(value).decode()}{remark}")
        lines += ["", f"[{name}]", *rows] if rows else []
    return "\n".join(lines) + "\n"


def setting_names() -> list[str]:
    return [f"{name}.{key}" for name, table in Settings() for key in type(table).model_fields]


def with_setting(path: Path, name: str, value: object) -> str:
    """The text of a settings file with one value changed, and the owner's remarks and layout kept."""
    import tomlkit  # Only this needs it, and every command imports this module.

    text = _text_of(path)
    parse_settings(text, path, {})
    document = tomlkit.parse(text)
    table, key = name.split(".")
    document.setdefault(table, {})[key] = value
    text = tomlkit.dumps(document)
    parse_settings(text, path, {})
    return text


def change_setting(path: Path, name: str, value: object) -> None:
    write_atomically(path, with_setting(path, name, value))


def _text_of(path: Path) -> str:
    """Settings are read before their home is upgraded, and while an earlier release's server still holds it."""
    return without_retired_settings(read_editable(path)) if path.exists() else ""


def _model_overrides(environment: Mapping[str, str]) -> dict[str, object]:
    names = {
        "OLLAMA_BASE_URL": "base_url",
        "OLLAMA_MODEL": "chat",
        "OLLAMA_EMBEDDING_MODEL": "embedding",
        "STILLHOUSE_RERANKER": "reranker",
        "STILLHOUSE_DOWNLOAD_NOTE": "download_note",
    }
    given = {key: environment.get(name, "").strip() for name, key in names.items()}
    overrides: dict[str, object] = {key: value for key, value in given.items() if value}
    hosts = environment.get("OLLAMA_TRUSTED_HOSTS", "").replace(",", " ").split()
    if hosts:
        overrides["trusted_hosts"] = tuple(hosts)
    return overrides


def _refuse_unknown_names(path: Path, values: dict[str, Any], table: type[BaseModel], prefix: str = "") -> None:
    for key, value in values.items():
        if key not in table.model_fields:
            known = [*Settings.model_fields, *setting_names()]
            likely = difflib.get_close_matches(f"{prefix}{key}".lower(), known, 1, 0.5)
            fix = f"Did you mean `{likely[0]}`?" if likely else "Remove it."
            raise BadInput(f"{path}: there is no setting `{prefix}{key}`. {fix}")
        inner = table.model_fields[key].default
        if isinstance(value, dict) and isinstance(inner, BaseModel):
            _refuse_unknown_names(path, value, type(inner), f"{key}.")
