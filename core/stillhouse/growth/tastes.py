"""Rules from what became of the agent's texts. Code words those that it can measure, and the model names the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from stillhouse import habits
from stillhouse.chat import instruction_in
from stillhouse.growth.drafting import Drafter, Objection, ProposalDraft, drafted, sentence
from stillhouse.growth.planning import Brief, Contrast, Planner, Theme
from stillhouse.habits import NAMES, OTHER, Finding, Text, Wish
from stillhouse.llm.budget import Section
from stillhouse.llm.choices import YES_OR_NO, odds_of
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.memory.episode import shown_name
from stillhouse.memory.trust import BASE_TRUST
from stillhouse.persona.checks import Check
from stillhouse.persona.evidence import LEAST_AUTHORS, LEAST_OUTSIDE_DAYS, Evidence
from stillhouse.persona.files import Change
from stillhouse.persona.rules import PUBLIC_KINDS, Rule, TextKind
from stillhouse.persona.skills import name_from
from stillhouse.store.records import Record
from stillhouse.text.sentences import excerpt
from stillhouse.text.words import stems, words

HELD_OUT = 3
DECISIONS_FOR_EACH_HELD_OUT = 8
SHOWN = 4
PART_CHARACTERS = 400
ORDER_CHARACTERS = 200
FEWEST_COMPLAINTS = 3
MOST_COMPLAINTS = 12
PAIRS_SHOWN = 2
FEWEST_TO_TEST = 6
MOST_TO_TEST = 10
FALSE_ALARMS = 0.01


class _Order(Record):
    order: str


class _Does(Record):
    does: str


def plan_tastes(planner: Planner, spoken_for: set[str]) -> Iterator[Brief]:
    """The owner's word comes first. `spoken_for` are the answers whose complaints are about one subject."""
    yield from _standing_orders(planner)
    kinds = [_Kind(planner, kind, texts) for kind, texts in habits.by_kind(planner.texts).items()]
    for kind in kinds:
        yield from kind.from_the_owner(spoken_for)
    for kind in kinds:
        yield from kind.from_the_audience()
    yield from _against_tics(planner)


@dataclass
class _Kind:
    planner: Planner
    kind: TextKind
    texts: Sequence[Text]

    def from_the_owner(self, spoken_for: set[str]) -> Iterator[Brief]:
        judged = [text for text in self.texts if text.decision or text.reason]
        judged, held_out = _parted(judged)
        for occasion, texts in habits.occasions(judged) if self.kind in PUBLIC_KINDS else ():
            refused = f"You refused {sum(it.decision == 'refused' for it in texts)} of {len(texts)} {NAMES[self.kind]}"
            lacks = "a word from you in prompts/domain.md"
            self.planner.waiting.append(Theme(id=texts[-1].id, text=f"{refused} {occasion}.", lacks=lacks))
            judged = [text for text in judged if text not in texts]
        wishes = {text.id: habits.wishes_in(self.planner.memory.database, text.reason, text.words) for text in judged}
        findings = habits.owner_findings(judged, wishes) if judged else []
        for finding in findings:
            yield from self._proposed(finding, held_out)
        yield from self._unmeasured([it for it in judged if it.id not in spoken_for], wishes, findings, held_out)

    def from_the_audience(self) -> Iterator[Brief]:
        texts, held_out = _parted([text for text in self.texts if text.points is not None])
        for finding in habits.audience_findings(texts):
            yield from self._proposed(finding, held_out)

    def _proposed(self, finding: Finding, held_out: Sequence[Text]) -> Iterator[Brief]:
        """Not if the owner has edited a draft so that it breaks the rule, since the last text that speaks for it."""
        kept = finding.check.is_kept_by
        latest = max((text.at for text in finding.against if text.decision), default=self.texts[0].at)
        if any(it.version and it.at >= latest and kept(it.words) and not kept(it.version) for it in self.texts):
            self.planner.skip("against_your_edits")
        else:
            yield from _measured(self.planner, (self.kind,), finding, held_out)

    def _unmeasured(
        self,
        texts: Sequence[Text],
        wishes: Mapping[str, Sequence[Wish]],
        findings: Sequence[Finding],
        held_out: Sequence[Text],
    ) -> Iterator[Brief]:
        planner = self.planner
        fresh = [text for text in reversed(texts) if f"{OTHER} {text.id}" not in planner.considered]
        said = {text.id: " ".join(it.text for it in wishes[text.id] if _is_unmet(it, findings)) for text in fresh}
        complained = [text for text in fresh if said[text.id]][:MOST_COMPLAINTS]
        kept = [text for text in fresh if text.decision == "kept"]
        unexplained = [text for text in fresh if all(it.check.is_kept_by(text.words) for it in findings)]
        refused = [text for text in unexplained if text.decision == "refused"]
        pairs = [(text, text) for text in unexplained if text.version] + list(zip(refused, kept, strict=False))
        # A post can steer its draft, and the draft the model that reads it. So no one author's are shown alone.
        if self.kind in PUBLIC_KINDS and len({worse.authors for worse, _ in pairs[: PAIRS_SHOWN + 1]}) < LEAST_AUTHORS:
            pairs = []
        is_asked_for = len(complained) >= FEWEST_COMPLAINTS
        if not is_asked_for and len(pairs) < PAIRS_SHOWN + FEWEST_TO_TEST:
            return
        # The owner's own words say it best, and no outsider has a hand in them.
        pairs = [] if is_asked_for else pairs[: PAIRS_SHOWN + MOST_TO_TEST]
        sources = complained if is_asked_for else list(dict.fromkeys(text for pair in pairs for text in pair))
        yield Brief(
            evidence=[evidence_of(text) for text in sources],
            covers=[f"{OTHER} {text.id}" for text in sources],
            held_out=[text.id for text in held_out],
            verdict=f"You complained of {len(complained)} {NAMES[self.kind]}." if is_asked_for else "",
            contrast=Contrast(
                kind=self.kind,
                said=[said[text.id] for text in complained] if is_asked_for else [],
                pairs=[(_part(worse.words), _part(better.published)) for worse, better in pairs],
                known=[*(it.check.wording for it in findings), *(it.text for it in _learned(planner, self.kind))],
            ),
        )


def _is_unmet(wish: Wish, findings: Sequence[Finding]) -> bool:
    """Also if it was read as a measure that the texts do not bear out, since that may have been a misreading."""
    measures = {name for it in findings for name in (it.name, *(f"max_{unit}" for unit in it.check.ceilings))}
    return wish.trait not in measures


def _parted(texts: Sequence[Text]) -> tuple[list[Text], list[Text]]:
    """Those to learn from, and a few for the trial. These are spread evenly, whatever became of them."""
    count = min(len(texts) // DECISIONS_FOR_EACH_HELD_OUT, HELD_OUT)
    held_out = [texts[(number + 1) * len(texts) // count - 1] for number in range(count)]
    return [text for text in texts if text not in held_out], held_out


def _learned(planner: Planner, kind: TextKind) -> list[Rule]:
    return [rule for rule in planner.persona.rules if kind in rule.applies_to]


def _measured(
    planner: Planner, kinds: tuple[TextKind, ...], finding: Finding, held_out: Sequence[Text]
) -> Iterator[Brief]:
    rules = [rule for rule in planner.persona.rules if rule.check and all(map(rule.holds_for, kinds))]
    checks = [rule.check for rule in rules if rule.check and not rule.topics]
    check = finding.check
    if any(known.joined(check) == known for known in checks):
        return
    # What a rule forbids already is no news, or the same texts would be cited again for ever.
    against = [text for text in finding.against if all(known.is_kept_by(text.words) for known in _like(checks, check))]
    covers = [f"{finding.name} {text.id}" for text in against]
    fresh = sum(node not in planner.considered for node in covers)
    things = NAMES[kinds[0]] if len(kinds) == 1 else "public texts"
    name = f"{things} {finding.name}".replace("_", "-").replace(" ", "-")
    earlier = next((rule.check for rule in rules if rule.name == name and rule.check), None)
    check = earlier.joined(check) if earlier else check
    order = f"{check.wording[0].upper()}{check.wording[1:]}."
    rule = Rule(name=name, text=order, check=check, applies_to=kinds, repeat=True)
    if rule.path in planner.busy:
        planner.skip("already_waiting")
    elif fresh * 2 <= len(covers):  # One that was refused may return once its evidence has doubled.
        planner.skip("too_little_new_evidence")
    elif any(set(check.required) & set(it.banned) or set(check.banned) & set(it.required) for it in checks):
        planner.skip("against_a_rule")
    else:
        yield Brief(
            evidence=[evidence_of(text) for text in (*against[:SHOWN], *finding.keeping[:PAIRS_SHOWN])],
            covers=covers,
            held_out=[text.id for text in held_out],
            verdict=finding.line,
            title=f"In {things}, {check.wording}",
            changes=[Change(path=rule.path, before=planner.persona.texts.get(rule.path), after=rule.markdown())],
        )


def _like(checks: Sequence[Check], check: Check) -> list[Check]:
    """Those that set a number for the same measure."""
    return [it for it in checks if it.ceilings.keys() & check.ceilings.keys() or (it.min_words and check.min_words)]


def _against_tics(planner: Planner) -> Iterator[Brief]:
    texts = [text for kind, found in habits.by_kind(planner.texts).items() if kind in PUBLIC_KINDS for text in found]
    # What the owner wrote, or the character asks for, is said on purpose.
    finding = habits.tics(texts, [*(text.version for text in texts), *planner.persona.texts.values()])
    if finding is None:
        return
    authors = {author for text in finding.against for author in text.authors}
    days = {text.at.date() for text in finding.against}
    if authors and (len(authors) < LEAST_AUTHORS or len(days) < LEAST_OUTSIDE_DAYS):
        planner.skip("too_few_authors" if len(authors) < LEAST_AUTHORS else "too_few_days")
    else:
        yield from _measured(planner, PUBLIC_KINDS, finding, [])


def _standing_orders(planner: Planner) -> Iterator[Brief]:
    """An "always" or "never" about how it writes is proposed at once, in the owner's words."""
    orders: list[tuple[Evidence, str, tuple[TextKind, ...]]] = []
    for logged, order in habits.standing_orders(planner.memory, planner.now):
        said = Evidence(id=logged.id, text=order, source_type="owner", trust_score=1, days=(logged.day,))
        named = tuple(kind for kind in PUBLIC_KINDS if kind != "reply" and stems(kind) <= stems(order))
        orders.append((said, order, named or ("answer", "writing")))
    orders += [(evidence_of(it), instruction_in(it.reason) or "", (it.kind,)) for it in planner.texts if it.reason]
    for evidence, order, kinds in orders:
        wishes = habits.wishes_in(planner.memory.database, order)
        checks = [habits.trait_for(wish.trait, wish.number) for wish in wishes if wish.is_measurable]
        name = name_from(" ".join(words(order))) or f"instruction-{evidence.id[-8:]}"
        rule = Rule(name=name, text=order, check=next(filter(None, checks), None), applies_to=kinds, repeat=True)
        is_known = rule.path in planner.persona.texts or any(it.text == order for it in planner.persona.rules)
        if wishes and not is_known and evidence.id not in planner.considered:
            yield Brief(
                evidence=[evidence],
                covers=[evidence.id],
                verdict="You said so.",
                title=f"In {' and '.join(NAMES[kind] for kind in kinds)}: {excerpt(order, ORDER_CHARACTERS)}",
                changes=[Change(path=rule.path, before=None, after=rule.markdown())],
            )


def evidence_of(text: Text) -> Evidence:
    """A decision is the owner's word, whoever wrote the post."""
    parts = {"it wrote": text.words, "you wrote": text.version, "you said": text.reason}
    is_owners = bool(text.decision or text.reason)
    points = "" if text.points is None else f"{text.points} vote(s) and replies"
    return Evidence(
        id=text.id,
        text="\n".join(f"{role}: {_part(said)}" for role, said in parts.items() if said),
        source_type="owner" if is_owners else "mixed" if text.authors else "own",
        trust_score=BASE_TRUST["owner" if is_owners else "mixed" if text.authors else "own"],
        authors=tuple(map(shown_name, text.authors)),
        days=(text.at.date(),),
        remark=text.decision or points,
    )


def _part(text: str) -> str:
    return excerpt(text, PART_CHARACTERS)


def name_a_taste(drafter: Drafter, contrast: Contrast) -> Sequence[ProposalDraft | Objection]:
    prompts = drafter.chat.task.prompts
    fence = Fence(drafter.chat.task.seed)
    material = [fill(prompts["habit-said"], said=fence.defuse(said)) for said in contrast.said]
    for worse, better in contrast.pairs[:PAIRS_SHOWN]:
        material.append(fill(prompts["habit-pair"], worse=fence.around(worse), better=fence.around(better)))
    material += [fill(prompts["habit-known"], known="; ".join(contrast.known))] if contrast.known else []
    reply = drafter.ask("habit", material, _Order, {"order": {"maxLength": ORDER_CHARACTERS}})
    order = sentence(reply.order, ORDER_CHARACTERS)
    if not order:
        return []
    reason = ""
    if not contrast.said:
        if habits.subject_of(drafter.chat, order) != OTHER:  # Code has measured that, and knows better.
            return [Objection(name="not_borne_out")]
        unseen = contrast.pairs[PAIRS_SHOWN:]
        bad, good = ([_does(drafter, order, pair[side]) for pair in unseen] for side in (0, 1))
        if habits.chance_of_split(good, bad) > FALSE_ALARMS:
            return [Objection(name="not_borne_out")]
        counts = f"{sum(good)} of {len(good)} texts that you liked do this, and {sum(bad)} of {len(bad)} others"
        reason = f"By the model's reading, {counts}."
    name = name_from(" ".join([NAMES[contrast.kind], *words(order)]))
    if name is None or f"rules/{name}.md" in drafter.persona.texts:
        return [Objection(name="like_existing")]
    rule = Rule(name=name, text=order, applies_to=(contrast.kind,), repeat=True)
    return drafted(f"In {NAMES[contrast.kind]}: {order}", reason, drafter.change(rule.path, rule.markdown()))


def _does(drafter: Drafter, order: str, text: str) -> bool:
    task = drafter.chat.task
    request = fill(task.prompts["habit-test"], text=Fence(task.seed).around(text), order=Fence.defuse(order))
    reply, tokens = drafter.chat.choose([Section("user", request)], _Does, {"does": {"enum": [*YES_OR_NO]}})
    return odds_of(reply.does, tokens, "does", YES_OR_NO).get("yes", 0) > 0.5
