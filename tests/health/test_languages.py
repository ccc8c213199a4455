from stillhouse.health.languages import _TRANSLATIONS

SPANISH = {
    f"{n}.md": f"La oficina {n} cierra los viernes por la tarde, y las llaves están en el cajón." for n in range(3)
}


def test_doctor_suggests_a_multilingual_embedder_only_where_it_is_needed(tell, cli, ollama):
    def is_suggested():
        return "paraphrase-multilingual" in cli("doctor").stdout

    tell({"office.md": "The office closes on Friday afternoons."})
    assert not is_suggested()
    tell(SPANISH)
    assert is_suggested()
    embed, in_english = ollama.embed, {other: english for english, other in _TRANSLATIONS.items()}
    ollama.embed = lambda text: embed(in_english.get(text.removeprefix("search_query: "), text))
    assert not is_suggested()
