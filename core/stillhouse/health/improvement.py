"""Is it getting better? What the owner's own ratings and decisions say, week by week."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from stillhouse.chat import Action, Actions, SkillRecord
from stillhouse.habits import Effect, effects
from stillhouse.memory.memory import Memory
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Proposals

WEEKS = 8
FEWEST_ANSWERS = 10
CLEAR_CHANGE = 2.0
"""In standard errors."""


@dataclass(frozen=True)
class Week:
    first: date
    answers: int
    """With the drafts."""
    corrected: int
    repeated: list[Action]
    """The corrected answers whose prompt held an earlier correction."""
    approved: int
    decided: int
    worse: int
    """These three count the proposals made in that week."""


@dataclass(frozen=True)
class Improvement:
    weeks: list[Week]
    """The oldest first, without those in which nothing happened."""
    skills: dict[str, SkillRecord]
    effects: list[Effect]

    @property
    def finding(self) -> str:
        """The later half of the weeks beside the earlier."""
        middle = len(self.weeks) // 2
        halves = (self.weeks[:middle], self.weeks[middle:])
        answers = [sum(week.answers for week in half) for half in halves]
        corrected = [sum(week.corrected for week in half) for half in halves]
        if min(answers) < FEWEST_ANSWERS or not any(corrected):
            return "It is too early to tell. That takes two weeks of answers, and your corrections."
        then, now = (count / total for count, total in zip(corrected, answers, strict=True))
        pooled = sum(corrected) / sum(answers)
        error = (pooled * (1 - pooled) * (1 / answers[0] + 1 / answers[1])) ** 0.5
        figures = f"You corrected {now:.0%} of its answers lately, and {then:.0%} before."
        if abs(now - then) <= CLEAR_CHANGE * error:
            return f"{figures} That may be chance."
        return f"{figures} It is getting {'better' if now < then else 'worse'}."


def improvement_of(memory: Memory, persona: Persona, last: date) -> Improvement:
    """Of the weeks that end with this day."""
    weeks = [_week(memory, last - timedelta(days=7 * age + 6)) for age in reversed(range(WEEKS))]
    end = datetime.combine(last, time.max).astimezone()
    lived = [week for week in weeks if week.answers or week.decided or week.worse]
    return Improvement(lived, Actions(memory.database).skill_records(persona), list(effects(memory, end)))


def _week(memory: Memory, first: date) -> Week:
    start, end = (datetime.combine(day, time.min).astimezone() for day in (first, first + timedelta(days=7)))
    actions = Actions(memory.database)
    corrected = actions.corrected_between(start, end)
    statuses = Proposals(memory.database).statuses_between(start, end)
    return Week(
        first=first,
        answers=actions.count_since(start) - actions.count_since(end),
        corrected=len(corrected),
        repeated=[it for it in corrected if any(case.is_correction for case in memory.cases.among(it.ids("case")))],
        approved=statuses["approved"],
        decided=statuses["approved"] + statuses["rejected"] + statuses["rolled_back"],
        worse=statuses["worse"],
    )
