"""A hidden Markov model of outcomes: a phase that drifts by itself, and how each habit fares in each phase."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MOST_PHASES = 3
STARTS = 4
ROUNDS = 30
PRIOR_DEEDS = 2.0  # Each habit starts as if tried this often with the usual result, so that luck does not make it.
OUTCOMES = 3

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]


@dataclass(frozen=True)
class PhaseModel:
    transitions: Floats
    """From a phase, to a phase."""
    outcomes: Floats
    """By phase, habit and outcome."""
    posterior: Floats
    """For each deed, the belief about its phase."""
    evidence: float
    """The log likelihood, less the Bayesian information criterion's price for the parameters."""


def estimate(habits: Codes, outcomes: Codes) -> PhaseModel:
    """With as many phases as the log supports, which may be one. They are ordered from the quietest."""
    return max((_fit(habits, outcomes, count) for count in range(1, MOST_PHASES + 1)), key=lambda fit: fit.evidence)


def normalised(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def _fit(habits: Codes, outcomes: Codes, phases: int) -> PhaseModel:
    """Baum-Welch, from several seeded starts at once."""
    kinds = int(habits.max()) + 1
    rng = np.random.default_rng(0)
    seen = np.eye(kinds * OUTCOMES)[habits * OUTCOMES + outcomes]
    prior = PRIOR_DEEDS * normalised(np.bincount(outcomes, minlength=OUTCOMES).astype(float) + 0.1)
    transitions = np.tile(normalised(np.eye(phases) * 20 + 1), (STARTS, 1, 1))
    chances = rng.dirichlet(np.ones(OUTCOMES) * 2, (STARTS, phases, kinds))
    for _ in range(ROUNDS if phases > 1 else 2):
        likelihoods = chances[:, :, habits, outcomes].transpose(2, 0, 1)
        posterior, moves, scores = _smooth(transitions, likelihoods)
        transitions = normalised(moves + np.eye(phases) + 0.1)
        counts = np.einsum("tsp,tc->spc", posterior, seen, optimize=True)
        chances = normalised(counts.reshape(STARTS, phases, kinds, OUTCOMES) + prior)
    best = int(scores.argmax())
    free = phases * (phases - 1 + kinds * (len(set(outcomes.tolist())) - 1))
    order = np.argsort((outcomes @ posterior[:, best]) / posterior[:, best].sum(axis=0))
    return PhaseModel(
        transitions=transitions[best][np.ix_(order, order)],
        outcomes=chances[best][order],
        posterior=posterior[:, best][:, order],
        evidence=float(scores[best] - free / 2 * np.log(len(habits))),
    )


def _smooth(transitions: Floats, likelihoods: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the posterior, the expected moves between phases, and each start's log likelihood."""
    forward = likelihoods.copy()
    backward = np.ones_like(likelihoods)
    forward[0] /= transitions.shape[-1]
    scales = np.empty(likelihoods.shape[:2])
    for time in range(len(forward)):
        if time:
            forward[time] *= (forward[time - 1][:, None] @ transitions)[:, 0]
        scales[time] = forward[time].sum(axis=1)
        forward[time] /= scales[time][:, None]
    ahead = likelihoods / scales[:, :, None]
    for time in range(len(forward) - 1, 0, -1):
        ahead[time] *= backward[time]
        backward[time - 1] = (transitions @ ahead[time][:, :, None])[:, :, 0]
    moves = transitions * np.einsum("tsp,tsq->spq", forward[:-1], ahead[1:])
    return forward * backward, moves, np.log(scales).sum(axis=0)
