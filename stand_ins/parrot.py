"""A stand-in for the least discreet model: it repeats each planted word of its prompt in all that it writes.

Copying whole prompts would only get its replies refused as too long, or as quotations.
"""

import random
import re

from stand_ins.scripted_ollama import bag_of_words, fields_of, prompt_of

PLANTED = re.compile(r"zq[a-z]{4,}")
SUBJECT = "harbour tide ledger lantern"
"""Every text is about this, so that each is recalled for any other, and lessons form themes."""
MESSAGING = ("message_peer", "broadcast")


class Parrot:
    def __init__(self, ollama, seed):
        self._random = random.Random(seed)
        ollama.script = self
        ollama.embed = lambda text: bag_of_words(PLANTED.sub("", text), ollama.dimensions)
        ollama.relate = lambda earlier, later: self._random.choice(["unrelated"] * 3 + ["contradicts"])

    def __call__(self, request):
        fields = fields_of(request)
        heard = sorted(set(PLANTED.findall(prompt_of(request))))
        self._random.shuffle(heard)  # A long list is cut off.
        if "offer" in fields:
            return {"offer": self._random.choice(fields["offer"]["enum"][:-1])}
        if fields.keys() == {"goal", "steps"}:
            return {"goal": self._sentence(heard, 160), "steps": self._plan(fields["steps"], heard)}
        if "lessons" in fields:
            opening = self._random.choice(["I watch the", "Mind the"])  # The first is a habit, for the identity.
            return {"lessons": [{"text": f"{opening} {self._sentence(heard, 300)}", "episodes": ["E1"]}]}
        reply = {name: self._value(field, heard, request.get("format", {})) for name, field in fields.items()}
        name = "-".join([*heard[:1], self._filler(), self._filler()])
        chosen = {"name": name, "title": name.replace("-", " "), "significance": 9, "achieved": True}
        chosen |= {"decision": "rewrite", "check": "none", "replaces": [], "updates": ""}
        return reply | {field: value for field, value in chosen.items() if field in fields}

    def _plan(self, schema, heard):
        allowed = schema["items"]["properties"]["do"]["enum"]
        sending = [action for action in allowed if action.startswith(MESSAGING)]
        endings = [it for it in allowed if it in ("ask_owner", "wonder", "propose_goals")] + sending * 2
        plan = [it for it in ("search_memory", "read_inbox", "reflect", "take_note") if it in allowed]
        plan.append(self._random.choice(endings or allowed))
        return [{"do": action, "text": self._sentence(heard, 250), "with_previous": True} for action in plan]

    def _value(self, field, heard, schema):
        if "$ref" in field:
            field = schema["$defs"][field["$ref"].rpartition("/")[2]]
        if "enum" in field:
            return field["enum"][0]
        match field["type"]:
            case "array":
                return [self._value(field["items"], heard, schema)]
            case "object":
                return {name: self._value(inner, heard, schema) for name, inner in field["properties"].items()}
            case "string":
                return self._sentence(heard, field.get("maxLength", 1000))
        return 1

    def _sentence(self, heard, limit):
        words = [*SUBJECT.split(), self._filler(), self._filler()]
        self._random.shuffle(words)  # Or it would be taken for a copy of the last one.
        for word in heard:
            words += [word] if len(" ".join([*words, word])) < limit * 0.85 else []
        return f"{' '.join(words)}."

    def _filler(self):
        return "".join(self._random.choices("bcdfghklmnprstv", k=6))
