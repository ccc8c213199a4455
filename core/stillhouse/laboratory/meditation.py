"""An experiment: active inference on the agent's own record, with no outside input. It changes nothing."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from stillhouse.errors import BadInput
from stillhouse.laboratory.habits import FEWEST_OF_A_KIND, Deed, Reaction
from stillhouse.laboratory.phases import Codes, Floats, PhaseModel, estimate, normalised
from stillhouse.store.records import Record

FEWEST_DEEDS = 30
FLATTENING = 0.05
SETTLED = 0.001
PRECISION = 4.0
PRUNED_BELOW = 0.25  # Of an even share.
FALSE_ALARMS = 0.01
LOG_PREFERENCES = np.log(normalised(np.exp([-2.0, 0.0, 2.0])))

_PHASE_NAMES = {1: ["steady"], 2: ["quiet", "lively"], 3: ["quiet", "middling", "lively"]}


class Phase(Record):
    name: str
    share: float
    """Of all deeds."""
    well_received: dict[str, float]
    """The estimated chance, for each habit."""


class Habit(Record):
    name: str
    deeds: int
    well_received: float
    badly_received: float
    pruned_in_cycle: int | None


class Cycle(Record):
    beliefs: list[float]
    entropy: float
    """In bits."""


class Meditation(Record):
    deeds: int
    phases: list[Phase]
    habits: list[Habit]
    """The best first."""
    cycles: list[Cycle]
    """The first is the belief with which the log ends."""
    settled: bool
    findings: list[str]


def meditate(deeds: Sequence[Deed], most_cycles: int) -> Meditation:
    if len(deeds) < FEWEST_DEEDS:
        raise BadInput(
            f"Meditation needs {FEWEST_DEEDS} comments, replies, posts or rated answers, and found {len(deeds)}. "
            "Import more days, or let the agent act for longer."
        )
    names = sorted({deed.habit for deed in deeds})
    habits = np.array([names.index(deed.habit) for deed in deeds])
    outcomes = np.array([d.outcome for d in deeds])
    model = estimate(habits, outcomes)
    gaps = _clear_gaps(habits, outcomes)
    # Where no habit differs by more than chance, letting one go would be guesswork.
    prunable = {code for code in range(len(names)) if gaps and gaps.get(code, 0) <= 0}
    beliefs, pruned, settled = _sit(model, most_cycles, prunable)
    tallies = [np.bincount(outcomes[habits == code], minlength=len(Reaction)) for code in range(len(names))]
    phases = [
        Phase(
            name=name,
            share=round(float(model.posterior[:, phase].mean()), 3),
            well_received=dict(zip(names, model.outcomes[phase, :, Reaction.GOOD].round(3).tolist(), strict=True)),
        )
        for phase, name in enumerate(_PHASE_NAMES[len(model.transitions)])
    ]
    found = [
        Habit(
            name=names[code],
            deeds=tallies[code].sum(),
            well_received=round(tallies[code][Reaction.GOOD] / tallies[code].sum(), 3),
            badly_received=round(tallies[code][Reaction.BAD] / tallies[code].sum(), 3),
            pruned_in_cycle=pruned.get(code),
        )
        for code in np.argsort(_free_energy(model, beliefs[-1])).tolist()
    ]
    return Meditation(
        deeds=len(deeds),
        phases=phases,
        habits=found,
        cycles=[
            Cycle(beliefs=q.round(4).tolist(), entropy=round(float(_entropy(q)) / math.log(2), 4)) for q in beliefs
        ],
        settled=settled,
        findings=[*_on_habits(found, names, habits, outcomes, gaps), *_on_phases(phases)],
    )


def _sit(model: PhaseModel, most_cycles: int, prunable: set[int]) -> tuple[list[Floats], dict[int, int], bool]:
    """Nothing is observed, so each cycle only predicts, flattens, and lets go of the habits that promise least."""
    beliefs = [model.posterior[-1]]
    pruned = dict[int, int]()
    for cycle in range(1, most_cycles + 1):
        belief = (1 - FLATTENING) * (beliefs[-1] @ model.transitions) + FLATTENING / len(model.transitions)
        alive = [code for code in range(model.outcomes.shape[1]) if code not in pruned]
        chances = normalised(np.exp(-PRECISION * _free_energy(model, belief)[alive]))
        unlikely = (code for code, chance in zip(alive, chances, strict=True) if chance < PRUNED_BELOW / len(alive))
        dropped = [code for code in unlikely if code in prunable]
        pruned |= dict.fromkeys(dropped, cycle)
        beliefs.append(belief)
        if not dropped and np.abs(belief - beliefs[-2]).max() < SETTLED:
            return beliefs, pruned, True
    return beliefs, pruned, False


def _free_energy(model: PhaseModel, belief: Floats) -> Floats:
    """Expected, for each habit: risk, which is how far its outcomes are from those preferred, plus ambiguity."""
    expected = np.einsum("p,pho->ho", belief, model.outcomes)
    risk = (expected * (np.log(expected) - LOG_PREFERENCES)).sum(axis=1)
    energy: Floats = risk + belief @ _entropy(model.outcomes)
    return energy


def _entropy(chances: Floats) -> Floats:
    entropy: Floats = np.abs((chances * np.log(np.maximum(chances, 1e-300))).sum(axis=-1))
    return entropy


def _clear_gaps(habits: Codes, outcomes: Codes) -> dict[int, float]:
    """The habits that differ from the rest by more than chance would, and by how much."""
    codes = np.unique(habits).tolist()
    bar = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / len(codes))
    gaps = {}
    for code in codes:
        own = outcomes[habits == code]
        rest = outcomes[habits != code]
        if min(len(own), len(rest)) >= FEWEST_OF_A_KIND:
            gap = float(own.mean() - rest.mean())
            if abs(gap) > bar * outcomes.std() * math.sqrt(1 / len(own) + 1 / len(rest)):
                gaps[code] = gap
    return gaps


def _on_habits(
    found: Sequence[Habit], names: list[str], habits: Codes, outcomes: Codes, gaps: dict[int, float]
) -> list[str]:
    said = []
    for habit in found:
        code = names.index(habit.name)
        gap = gaps.get(code)
        if gap:
            rest = outcomes[habits != code]
            badly = f" and {habit.badly_received:.0%} badly" if habit.badly_received else ""
            said.append(
                f"{habit.name[0].upper()}{habit.name[1:]} {'pays off' if gap > 0 else 'does not pay off'}: "
                f"of {habit.deeds:,}, "
                f"{habit.well_received:.0%} were well received{badly}. Of the rest, "
                f"{(rest == Reaction.GOOD).mean():.0%} were well received."
            )
    if said:
        return said
    if (outcomes == Reaction.QUIET).all():
        return ["The log shows no response to anything, so no habit can be told from another."]
    return ["No habit does better or worse than the others by more than chance."]


def _on_phases(phases: Sequence[Phase]) -> Iterator[str]:
    for phase in phases if len(phases) > 1 else ():
        best = max(phase.well_received, key=phase.well_received.__getitem__)
        yield (
            f"In {phase.name} stretches, which are {phase.share:.0%} of the log, {best} does best: "
            f"about {phase.well_received[best]:.0%} well received."
        )
