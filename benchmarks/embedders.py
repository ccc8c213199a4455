"""Real embedders by name. Ollama runs two of them. The others need conda-forge's sentence-transformers.

Run as a script, by that package's Python, this serves one of those with OpenAI's API.
"""

import json
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

NAMES = ("minilm", "e5", "mpnet", "multilingual")
REPOSITORIES = {
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


@contextmanager
def embedder(name, ollama_url):
    """Yields the settings for the table `model`."""
    from deploy import conda_forge, small_models

    if name not in REPOSITORIES:
        model = {"minilm": small_models.EMBEDDER, "e5": small_models.E5}[name]
        small_models.ensure(ollama_url, model)
        yield {"base_url": ollama_url, "embedding": model.name}
        return
    python = conda_forge.program("sentence-transformers", "*").with_name("python")
    with subprocess.Popen([python, "-P", __file__, REPOSITORIES[name]], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
            yield {"embedding_backend": "openai", "openai_embedding_url": url, "embedding": REPOSITORIES[name]}
        finally:
            server.terminate()


def serve(repository):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(repository, device="cpu")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply([{"id": repository, "max_model_len": model.max_seq_length}])

        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            self.reply(
                [{"index": n, "embedding": row} for n, row in enumerate(model.encode(texts, batch_size=8).tolist())]
            )

        def reply(self, data):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(sys.argv[1])
