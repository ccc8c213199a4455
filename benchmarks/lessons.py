"""Are lessons of use to a later draft? The reference model comments on new posts, with what it recalls and without.

It needs the home that `benchmarks.real_days` left. The pairs are for a reader, who must not see `key.json`.
"""

import argparse
import json
import random
from pathlib import Path

from benchmarks.real_model import add_server_option, home_on, remembered
from benchmarks.tastes import posts_in
from deploy import small_models
from stillhouse import Agent
from stillhouse.chat import attributed, compose, prepare, scene_for
from stillhouse.llm.chat import Chat
from stillhouse.memory.readers import Reader

PAIRS = 8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("posts", type=Path, help="JSON Lines, as Moltbook gives them")
    add_server_option(parser)
    arguments = parser.parse_args()
    folder = arguments.folder
    lived = (folder / "episodes.jsonl").read_text()
    posts = [it for it in posts_in(arguments.posts) if json.dumps(it["content"])[1:-1] not in lived]
    with (
        home_on(small_models.REFERENCE, folder / "home", arguments.llama_server) as environment,
        Agent.open(folder / "home", environment=environment) as agent,
    ):
        workspace = agent._workspace
        persona, task, recall = prepare(workspace, workspace.settings.outward, Reader.PUBLIC)
        said = (attributed(it["author"]["name"], f"{it['title']}\n\n{it['content']}") for it in posts)
        scenes = [scene_for(recall, persona, text, from_owner=False, publishing="comment") for text in said]
        helped = [scene for scene in scenes if scene.found.of("pattern")]
        print(f"{len(helped)} of {len(scenes)} new posts recall a lesson.", flush=True)

        def drafts(number):
            scene = helped[number]
            bare = scene.with_evidence(scene.found.of("skill"))
            return [compose(it, Chat(workspace.server, task.seeded(number))).text for it in (scene, bare)]

        written = list(remembered(folder / "drafts.jsonl", range(min(len(helped), PAIRS)), drafts))
    pairs, key = [], []
    for number, (scene, both) in enumerate(zip(helped, written, strict=False)):
        order = random.Random(number).choice(("ab", "ba"))
        pairs.append({"post": scene.situation} | dict(sorted(zip(order, both, strict=True))))
        key.append({"with_lessons": order[0], "lessons": [it.text for it in scene.found.of("pattern")]})
    (folder / "pairs.json").write_text(json.dumps(pairs, indent=1))
    (folder / "key.json").write_text(json.dumps(key, indent=1))


if __name__ == "__main__":
    main()
