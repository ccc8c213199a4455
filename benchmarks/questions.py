"""Puts a file of questions about notes to a home, on default settings, through `import` and the chat API.

The file has `notes` (file name to text) and `questions`, each with `earlier`, `question`, `evidence` and `answers` or
`needs`. A stand-in answers, and the prompts are marked. With --answers the reference model answers instead. It resumes.
"""

import argparse
import json
import re
import statistics
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import httpx
import tomlkit
from tokenizers import Tokenizer

from benchmarks import embedders
from benchmarks.real_model import LLAMA_OPTIONS, add_server_option, remembered
from deploy import llama_server, local_ollama, small_models
from stand_ins.api_server import running
from stand_ins.scripted_ollama import prompt_of
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse import Agent
from stillhouse.hosting import Host
from stillhouse.store.access import tokens
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now
from stillhouse.text.words import words
from stillhouse_api.completions.footer import without_footer

TUNING_SHARE = 0.4
NUMBERS = {word: str(n) for n, word in enumerate(words("zero one two three four five six seven eight nine ten"))}
THOUSANDS = r"(?<=\d)[, ](?=\d{3}\b)"
WHOLE_NOTES = "{notes}\n\n{question}\nGive only the answer."


def holds(text, wanted):
    """As whole words, however a number is written."""

    def normal(text):
        return f" {' '.join(NUMBERS.get(word, word) for word in words(re.sub(THOUSANDS, '', text)))} "

    return normal(wanted) in normal(text)


def is_right(item, answer, is_a_table):
    if "needs" in item:
        return all(need.lower() in answer.lower() for need in item["needs"])
    if is_a_table:  # The rows that are shown below a result would hold many a right answer by chance.
        return all(holds(answer.partition("\n\nThat is ")[0], wanted) for wanted in item["answers"])
    return any(holds(answer, wanted) for wanted in item["answers"])


def has_the_evidence(item, prompt):
    is_named = all(name in prompt for name in item["evidence"])
    return is_named and all(need.lower() in prompt.lower() for need in item.get("needs", ()))


def home_with(notes, folder, model):
    home = Agent.init(folder / "home", environment={})
    (home / "stillhouse.toml").write_text(tomlkit.dumps({"model": model}))
    if not (folder / "notes").exists():
        for name, text in notes.items():
            (folder / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "notes" / name).write_text(text)
    with Agent.open(home, environment={}) as agent:
        agent.import_paths(folder / "notes", as_owner=True)
        if agent.status().unembedded_excerpts:
            agent.reindex()
    return Home.locate(home, {})


def completion(url, token, model, messages):
    body = {"model": model, "messages": messages, "max_tokens": 1024, "temperature": 0}
    headers = {"Authorization": f"Bearer {token}"}
    reply = httpx.post(f"{url}/chat/completions", json=body, headers=headers, timeout=3600, trust_env=False)
    return reply.raise_for_status().json()["choices"][0]["message"]["content"]


def mark_prompts(items, ask, chat, log):
    tokenizer = Tokenizer.from_file(str(small_models.tokenizer_file(small_models.REFERENCE))).compile()
    found, sizes, seconds = [], [], []
    for item in (item for item in items.values() if item["evidence"]):
        chat.requests.clear()
        started = time.perf_counter()
        answer = ask(item)
        seconds.append(time.perf_counter() - started)
        prompt = "\n".join(map(prompt_of, chat.chats)) or without_footer(answer)  # Code may give the whole answer.
        found.append(has_the_evidence(item, prompt))
        new = [it["content"] for call in chat.chats for it in call["messages"] if it["role"] != "system"]
        sizes.append(sum(len(tokenizer.encode(text).ids) + 5 for text in new))  # A turn's own marks take five.
        log.write(json.dumps([item, found[-1], prompt]) + "\n")
    print(
        f"All the evidence is in the prompt for {sum(found)} of {len(found)}, {statistics.mean(found):.0%}. At the "
        f"median: {statistics.median(sizes):.0f} tokens after the character, and {statistics.median(seconds):.2f} s."
    )


def mark_answers(title, items, ask, path):
    def timed(name):
        started = time.perf_counter()
        return ask(items[name]), time.perf_counter() - started

    given = list(remembered(path, items, timed))
    marks = []
    for item, (answer, _) in zip(items.values(), given, strict=True):
        is_a_table = any(name.endswith(".csv") for name in item["evidence"])
        if item["evidence"]:
            marks.append(is_right(item, without_footer(answer), is_a_table))
        else:
            print(f"To be read, since no note answers it: {item['question']!r}: {answer!r}")
    median = statistics.median(seconds for _, seconds in given)
    print(f"{title}: {sum(marks)} of {len(marks)} right, in {median:.1f} s at the median.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path, help="for the home and the answers")
    parser.add_argument("--part", choices=("tuning", "held-out", "all"), default="held-out", help="40%%, or the rest")
    parser.add_argument("--first", type=int, help="only so many of that part")
    parser.add_argument("--embedder", choices=embedders.NAMES, default="minilm")
    parser.add_argument("--answers", action="store_true", help="mark the reference model's answers")
    parser.add_argument("--whole", action="store_true", help="instead, give that model the evidence notes whole")
    add_server_option(parser)
    arguments = parser.parse_args()
    data = json.loads(arguments.file.read_text())
    border = int(len(data["questions"]) * TUNING_SHARE)
    part = {"tuning": slice(border), "held-out": slice(border, None), "all": slice(None)}[arguments.part]
    items = dict(list(enumerate(data["questions"]))[part][: arguments.first])
    folder = arguments.folder / f"{arguments.file.stem}-{arguments.embedder}"
    folder.mkdir(parents=True, exist_ok=True)
    local_ollama.exit_on_signals()
    with ExitStack() as stack:
        url = stack.enter_context(local_ollama.serving())
        model = stack.enter_context(embedders.embedder(arguments.embedder, url)) | {"base_url": url}
        reference = small_models.REFERENCE
        if arguments.answers or arguments.whole:
            small_models.ensure(url, reference)
            model["chat"] = reference.name
            if arguments.llama_server:
                serving = llama_server.serving(reference, *LLAMA_OPTIONS, program=arguments.llama_server)
                model |= {"backend": "openai", "openai_url": stack.enter_context(serving)}
        else:
            chat = stack.enter_context(closing(ScriptedOpenAI()))
            chat.models[0]["max_model_len"] = 65536  # As the reference model has.
            model |= {"backend": "openai", "openai_url": f"{chat.url}/v1", "chat": "local-chat"}
        if arguments.whole:
            bare = partial(completion, model.get("openai_url", f"{url}/v1"), "none", reference.name)

            def with_whole_notes(item):
                notes = "\n\n".join(f"{name}\n{data['notes'][name]}" for name in item["evidence"])
                text = WHOLE_NOTES.format(notes=notes, question=item["question"])
                return bare([*item["earlier"], {"role": "user", "content": text}])

            return mark_answers("The notes whole", items, with_whole_notes, folder / "whole.jsonl")
        home = home_with(data["notes"], folder, model)
        served = stack.enter_context(running(Host(home, {}, print, utc_now)))

        def ask(item):
            """Nothing is stored, so no question sees another."""
            messages = [*item["earlier"], {"role": "user", "content": item["question"]}]
            return completion(f"{served}/v1", tokens(home, {})["chat"], "stillhouse-private", messages)

        if arguments.answers:
            return mark_answers("Stillhouse", items, ask, folder / "answers.jsonl")
        return mark_prompts(items, ask, chat, stack.enter_context((folder / "prompts.jsonl").open("w")))


if __name__ == "__main__":
    main()
