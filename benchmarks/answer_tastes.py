"""A scripted owner with hidden tastes edits 15 of the reference model's answers. Does it carry that to new subjects?

A model wrote the questions. The replies are kept, so the run resumes.
"""

import argparse
from pathlib import Path

from benchmarks.real_model import add_server_option
from benchmarks.tastes import SETTINGS, learn, real_models, report
from stand_ins.owner import SETS, Owner
from stand_ins.served_home import living

EDITED = (
    "Why does bread go stale?",
    "Why do onions sting the eyes?",
    "How does yeast make dough rise?",
    "Why does pasta water need salt?",
    "What makes a sauce curdle?",
    "Why should meat rest after roasting?",
    "How does a pressure cooker work?",
    "Why do cut apples turn brown?",
    "What does mulch do for a garden?",
    "Why do tomatoes split on the vine?",
    "How does compost heat up?",
    "Why are roses pruned in winter?",
    "What do worms do for soil?",
    "Why do seedlings grow tall and thin?",
    "How does crop rotation help?",
)
NEW = (
    "Why do interest rates move bond prices?",
    "How does a vaccine work?",
    "What causes the tides?",
    "Why did Rome build aqueducts?",
    "How does a bicycle gear help on a hill?",
    "What is a database index for?",
    "Why do violins need rosin?",
    "How do noise-cancelling headphones work?",
    "Why do runners stretch?",
    "What does a notary do?",
)


def answer(life, question):
    return life.api.post("/ask", json={"text": question}, timeout=900).raise_for_status().json()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the replies and the answers")
    parser.add_argument("--set", choices=SETS, default="brisk")
    add_server_option(parser)
    arguments = parser.parse_args()
    owner = Owner(SETS[arguments.set], arguments.set)

    def marked(answers):
        return [[it["answer"], not owner.faults(it["answer"])] for it in answers]

    with (
        real_models(arguments.folder, arguments.llama_server) as (model, embed),
        living({"stillhouse.toml": SETTINGS}, model, template="assistant", embed=embed) as life,
    ):
        first = [answer(life, question) for question in EDITED]
        report(arguments.folder, arguments.set, "first-answers", marked(first))
        for it in first:
            better = owner.edited(it["answer"])
            feedback = {"good": True} if better == it["answer"] else {"good": False, "better": better}
            life.api.post(f"/answers/{it['id']}/feedback", json=feedback).raise_for_status()
        learn(life.api, owner, "corrections")
        report(arguments.folder, arguments.set, "later-answers", marked(answer(life, it) for it in NEW))


if __name__ == "__main__":
    main()
