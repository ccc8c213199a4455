"""Reads pairs of a schema and a reply as JSON, and prints whether xgrammar would let a model write each reply."""

import json
import sys
from unittest.mock import MagicMock


def main():
    # It looks for PyTorch, so it must not find the mock.
    import tvm_ffi  # noqa: F401

    # They serve token masks and tokenizers. Compiling a grammar and matching a string need neither.
    for name in ("torch", "transformers"):
        sys.modules[name] = MagicMock()
    from xgrammar import GrammarCompiler, GrammarMatcher, TokenizerInfo

    compiler = GrammarCompiler(TokenizerInfo([]), max_threads=1)
    verdicts = []
    for schema, reply in json.load(sys.stdin):
        matcher = GrammarMatcher(compiler.compile_json_schema(json.dumps(schema)), terminate_without_stop_token=True)
        verdicts.append(matcher.accept_string(json.dumps(reply)) and matcher.is_terminated())
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main()
