"""A stand-in for the entailment model. It goes by words alone, so it shows nothing of how the real one judges."""

from stillhouse.backends import checker
from stillhouse.backends.checker import Verdict
from stillhouse.backends.encoder import WEIGHTS_FILE, loaded
from stillhouse.backends.fetched import CHECKER, fetched_models
from stillhouse.health import doctor
from stillhouse.text.sentences import sentences
from stillhouse.text.words import stems


class WordChecker:
    def __init__(self):
        self.asked = []

    def verdict(self, text, sentence):
        """It follows if the text has its words. It is contradicted if the text has all but its figures."""
        self.asked.append((text, sentence))
        lacking = stems(sentences(sentence)[-1]) - stems(text)
        return Verdict(float(not lacking), float(bool(lacking) and not any(map(str.isalpha, lacking))))


def install(monkeypatch):
    """In the place of the English checker."""
    stand_in = WordChecker()
    folder = fetched_models() / CHECKER
    folder.mkdir(parents=True)
    (folder / WEIGHTS_FILE).touch()
    for module in (checker, doctor):
        monkeypatch.setattr(module, "loaded", lambda kind, place: stand_in if place == folder else loaded(kind, place))
    return stand_in
