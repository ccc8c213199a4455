"""Whether a home needs an embedder that knows more languages than its own does."""

from statistics import median

from stillhouse.llm.embedding import Embedder
from stillhouse.memory.memory import Memory
from stillhouse.text.languages import is_english

SAMPLED = 200
FEWEST = 3
LEAST_SHARE = 0.05
LEAST_LIKENESS = 0.5

# No word of these is spelt like its translation.
_TRANSLATIONS = {
    "The shop is closed on Sundays.": "La tienda cierra los domingos.",
    "We pay the rent at the start of each month.": "Wir zahlen die Miete jeweils zum Monatsanfang.",
    "The key is under the flowerpot.": "钥匙在花盆下面。",
    "My brother has bought a new car.": "Мой брат купил новую машину.",
    "It will rain tomorrow morning.": "Il pleuvra demain matin.",
}


def has_other_languages(memory: Memory) -> str:
    """In how many of the latest notes and messages. Empty if they are too few to matter."""
    texts = [logged.episode.text for logged in memory.episodes.latest(SAMPLED)]
    foreign = sum(not is_english(text) for text in texts)
    if foreign < max(min(FEWEST, len(texts)), len(texts) * LEAST_SHARE, 1):
        return ""
    return f"{foreign} of the latest {len(texts)} notes and messages are not in English"


def language_advice(memory: Memory, embedder: Embedder) -> str:
    """Empty if the latest notes and messages are in English, or if the embedder matches translations."""
    foreign = has_other_languages(memory)
    if not foreign:
        return ""
    pairs = zip(embedder.documents([*_TRANSLATIONS]), embedder.queries([*_TRANSLATIONS.values()]), strict=True)
    cosines = [0 if first is None or second is None else float(first @ second) for first, second in pairs]
    if embedder.space.likeness_at(median(cosines)) >= LEAST_LIKENESS:
        return ""
    return (
        f"{foreign}, and {embedder.space.model} does not match one language with another. "
        "Run `ollama pull paraphrase-multilingual`, set model.embedding to that, and run `stillhouse reindex`."
    )
