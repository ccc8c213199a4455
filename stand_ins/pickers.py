"""A stand-in for a model that reads notes for a list: it picks the lines that have one word."""

import re
from dataclasses import dataclass

from stand_ins.scripted_ollama import default_script, fields_of, prompt_of


@dataclass
class Picker:
    word: str

    def __call__(self, request):
        lines = [int(number) for number in re.findall(rf"^(\d+)\. .*{self.word}", prompt_of(request), re.MULTILINE)]
        if "belongs" in fields_of(request):
            return {"belongs": "yes" if lines else "no"}
        return {"lines": lines} if "lines" in fields_of(request) else default_script(request)
