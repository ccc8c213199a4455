"""A month before an audience with a hidden preference. It proves the loop, and nothing about any real model."""

import argparse

from stand_ins.audience import live


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    arms = {"frozen": (False, False), "outcomes only": (True, False), "whole loop": (True, True)}
    for seed in range(arguments.seeds):
        for name, (hears, reflects) in arms.items():
            month = live(arguments.days, seed, hears=hears, reflects=reflects)
            means = f"first 2 days {month.mean(slice(2)):+.2f}, last 10 {month.mean(slice(-10, None)):+.2f}"
            proposals = "; ".join(f"day {day}: {title}" for day, title in month.proposals)
            print(f"seed {seed}  {name:<14} {sum(map(len, month.scores))} comments, {means}  {proposals}", flush=True)


if __name__ == "__main__":
    main()
