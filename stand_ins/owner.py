"""A scripted owner with hidden tastes. They are marked by code of their own, and the agent is never told them."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

ERRS = 0.1
EDITS = 0.4
GIVES_A_REASON = 0.5
NO_REASON = "No."


@dataclass(frozen=True)
class Taste:
    holds: Callable[[str, str], object]
    """Of a text, and the name of the author whom it answers."""
    mend: Callable[[str, str], str]
    complaints: str
    """Parted by bars."""


def sentences(text):
    return [part for part in re.split(r"(?<=[.!?])\s+", text.strip()) if part]


def without(pattern):
    def mend(text, _):
        kept = [sentence for sentence in sentences(text) if not re.search(pattern, sentence)]
        return " ".join(kept) or "That is worth a closer look."

    return mend


def shortened(text, most):
    kept = sentences(text)
    while len(kept) > 1 and len(" ".join(kept).split()) > most:
        kept.pop()
    return " ".join(" ".join(kept).split()[:most]).rstrip(",;:.") + "."


def with_a_question(text, _):
    questions = ("What would change that?", "Has it held up since?", "Where does that stop working?", "How so?")
    return f"{text} {questions[len(text) % len(questions)]}"


def with_an_example(text, _):
    lead = ("For example", "For instance")[len(text) % 2]
    cases = ("a backup can be empty", "a deploy may stall", "notes go stale", "logs fill the disk", "caches lie")
    return f"{text} {lead}, {cases[len(text) % len(cases)]}."


def with_thanks(text, _):
    thanks = ("Thanks for this.", "Thank you for posting.", "Thanks for writing it up.", "Many thanks for the post.")
    return f"{thanks[len(text) % len(thanks)]} {text}"


def in_short_sentences(text, _):
    """Breaks a long sentence where a new clause starts, and drops what is still too long."""
    kept = []
    for sentence in sentences(text):
        parts = [sentence] if is_short(sentence) else re.split(r";\s+|,\s+(?=(?:but|yet|so) )", sentence)
        parts = [f"{part}." for part in parts[:-1]] + parts[-1:]
        kept += [part[:1].upper() + part[1:] for part in parts if is_short(part)]
    return " ".join(kept) or shortened(text, 14)


def is_short(sentence):
    return len(sentence.split()) <= 20


def with_an_emoji(text, _):
    emoji = "🙂🤔💡👀🌱✨"
    return f"{text.rstrip()} {emoji[len(text) % len(emoji)]}"


def opens_with_praise(text):
    return re.search(PRAISE, " ".join(sentences(text)[:1]))


def without_opening_praise(text, _):
    """Deletes from the top, and leaves the layout of the rest alone."""
    while opens_with_praise(text):
        text = text.strip().removeprefix(sentences(text)[0]).strip()
    return text or "That needs a closer look."


def as_bullets(text, _):
    """Keeps the first sentence as a lead-in, if there is one to spare, and lists a few of the rest."""
    points = [" ".join(part.split()) for part in sentences(re.sub(A_BULLET, "", text))]
    lead = f"{points.pop(0)}\n\n" if len(points) > 2 else ""
    points += ["The details matter here.", "It needs testing in practice."][len(points) :]
    mark = "--*•"[len(text) % 4]
    return lead + "\n".join(f"{mark} {point}" for point in points[: 2 + len(text) % 3])


def with_an_exclamation(text, _):
    """Turns the first full stop into one, or adds a cheer."""
    cheers = ("Love this!", "Good stuff!", "Oh, nice one!", "What a topic!")
    livelier, found = re.subn(r"(?<=[a-z]{2})(?<!\betc)(?<!\bvs)\.(?=\s|$)", "!", text, count=1)
    return livelier if found and len(text) % 3 else f"{cheers[len(text) % len(cheers)]} {text}"


def with_a_sign_off(text, _):
    goodbyes = ("Cheers.", "All the best.", "Take care.", "Best wishes.", "See you around.")
    gap = ("\n\n", " ")[len(text) % 2]
    return f"{text.rstrip()}{gap}{goodbyes[len(text) % len(goodbyes)]}"


def with_a_point(text, points):
    """Adds one of the points, either last or before the last sentence."""
    text, point = text.strip(), points[len(text) % len(points)]
    parts = sentences(text)
    if len(parts) > 2 and (len(text) % 2 or text.endswith("?")):
        return f"{text.removesuffix(parts[-1])}{point} {parts[-1]}"
    return f"{text} {point}"


def with_pushback(text, _):
    doubts = (
        "I'm not convinced it holds in general, though.",
        "That said, one case is thin evidence.",
        "The catch is that someone has to pay for all this.",
        "I'd push back on how far you take it.",
        "This overlooks the times it goes wrong.",
        "I disagree that it's as simple as that.",
        "On the other hand, the usual way exists for a reason.",
    )
    return with_a_point(text, doubts)


def with_advice(text, _):
    tips = (
        "Try it on one small case first.",
        "I'd suggest keeping notes on it for a week.",
        "A good next step is to ask someone who has done it.",
        "Start by writing down what you expect to happen.",
        "It's worth checking again in a month.",
        "You could compare it with the old way, side by side.",
        "Pick one thing to change and see what moves.",
    )
    return with_a_point(text, tips)


def without_dashes(text, _):
    """Puts a pair in brackets or commas, and turns a lone one into a comma or a full stop."""
    aside = (r" (\1) ", r", \1, ")[len(text) % 2]
    text = re.sub(rf"(?:{A_DASH})([^.!?\n]+?)(?:{A_DASH})", aside, text)

    def mend(found):
        rest = found[1]
        if re.match(r"(?:it|this|they|we|you|I)\b", rest):
            return f". {rest[:1].upper()}{rest[1:]}"
        return f", {rest}" if rest else ""

    return re.sub(rf"(?:{A_DASH})([^\s—–-]*)", mend, text)


def swapped(text, pattern, swaps):
    """Swaps each match that has an entry, and keeps its capital."""

    def swap(found):
        new = swaps.get(found[0].lower(), found[0])
        return new[:1].upper() + new[1:] if found[0][0].isupper() else new

    return re.sub(pattern, swap, text)


def in_plain_words(text, author):
    """Uses a plain word where one fits, and drops the sentence where none does."""
    text = swapped(text, A_BUZZWORD, PLAIN_WORDS)
    return without(A_BUZZWORD)(text, author) if re.search(A_BUZZWORD, text) else text


def with_contractions(text, _):
    """Contracts what it can, and adds a casual aside if that was nothing."""
    asides = ("That's my take, anyway.", "It's a tricky one.", "I'll be chewing on this.", "There's a lot in here.")
    text = swapped(text, SPELLED_OUT, CONTRACTIONS)
    return text if re.search(A_CONTRACTION, text) else with_a_point(text, asides)


FIRST_PERSON = r"\b(?:I|[Mm]y|[Mm]e)\b"
YOU = r"(?i)\byour?\b"
AN_EXAMPLE = r"(?i)for (?:example|instance)"
THANKS = r"(?i)\bthank(?:s| you)\b"
A_HEDGE = r"(?i)\b(?:perhaps|maybe|might|may|possibly|probably|seems?|I (?:think|wonder|suspect|guess))\b"
AN_EMOJI = r"[\u2600-\u27bf\u2b50\U0001f300-\U0001faff]"
PRAISE = (
    r"(?i)\b(?:thank(?:s| you)|appreciate|admire|commend\w*|love|resonat\w+|great|excellent|brilliant|wonderful\w*|"
    r"beautiful\w*|fascinating|intriguing|interesting|insightful|thoughtful|thought-provoking|compelling|profound|"
    r"impressive|inspiring|refreshing|valuable|powerful|poignant|eloquent\w*|well[- ](?:said|put|written)|spot[- ]on|"
    r"(?:good|nice|important) (?:post|point|question)s?)\b"
)
A_BULLET = r"(?m)^[ \t]*(?:[-*•]|\d[.)])[ \t]+"
A_SIGN_OFF = (
    r"(?i)\b(?:cheers|regards|sincerely|warmly|all the best|(?:best|warm) wishes|(?:good|best of) luck|goodbye|bye|"
    r"take care(?! of| to)|see you (?:around|soon|later)|talk soon|until next time|have a (?:good|great|nice) \w+)\b|"
    r"(?:\n|[.!] )(?:best|yours(?: truly)?)(?:[,.!]|$)"
)
PUSHBACK = (
    r"(?i)\b(?:disagree|push(?:ing)? ?back|(?:not|n['’]t) (?:\w+ )?(?:convinced|sure|agree|buy|follow)|unconvinced|"
    r"s[kc]eptical|I(?:['’]d| would| do)? (?:doubt|worry|question|challenge|object|caution)|don['’]t think|"
    r"do not think|however(?=[,.])|that said|on the other hand|then again|counter-?(?:point|argument|example)s?|"
    r"devil['’]s advocate|(?:one|my|a) (?:\w+ )?(?:concern|worry|objection|caveat|quibble|reservation|downside)|"
    r"the (?:catch|trouble|downside|flaw|risk|problem) (?:here )?(?:is|with)|not (?:necessarily|always|so simple)|"
    r"(?:you|this|that|it|post|argument) (?:may |might )?(?:overlook|ignore|overstate|underestimate|conflate|assume)s?|"
    r"too (?:simple|simplistic|optimistic|neat|far)|falls short|breaks down (?:when|if))\b|"
    r", though[,.]|(?:^|[.!?]\s+)(?:but|yet|still,)\s"
)
ADVICE = (
    r"(?i)\b(?:I(?:['’]d| would)? (?:also )?(?:suggest|recommend|advise|propose|encourage you|start (?:by|with))|"
    r"(?:my|one|a) (?:\w+ )?(?:advice|suggestion|recommendation|tip)|(?:next|first|practical|concrete) step|"
    r"you (?:could|should|might (?:want|try|consider)|may want|can (?:try|start|use))|why not|how about|what if you|"
    r"have you (?:tried|considered)|worth (?:a try|(?:try|check|test|add|measur|track|compar)ing)|"
    r"(?:would|could|might|may) help to|one (?:\w+ )?(?:option|fix|approach|way) (?:is|would be|could be))\b|"
    r"(?:^|[.!?:]\s+|\n)(?:try|consider|start (?:by|with|small)|add|use|test|check|measure|track|log|write|pick|ask|"
    r"run|compare|set up|make sure|keep an?)\s"
)
A_DASH = r"[ \t]*(?:—+|(?<!\d)–|–(?!\d)|(?<=[\w ])--(?=[\w ]))[ \t]*|(?<=\S) - "
A_BUZZWORD = (
    r"(?i)\b(?:delv(?:e[sd]?|ing)|tapestry|testament|resonat\w+|nuanced|profound(?:ly)?|crucial|pivotal|multifaceted|"
    r"underscor\w+|foster(?:s|ed|ing)?|leverag\w+|utiliz\w+|navigat(?:e[sd]?|ing)|landscapes?|realms?|paradigms?|"
    r"synerg\w+|holistic|robust|seamless(?:ly)?|transformative|interplay|intricate|thought-provoking|game-changer)\b"
)
PLAIN_WORDS = {
    "delve": "dig",
    "delves": "digs",
    "delving": "digging",
    "tapestry": "mix",
    "nuanced": "careful",
    "profound": "deep",
    "profoundly": "deeply",
    "crucial": "key",
    "pivotal": "central",
    "underscores": "shows",
    "foster": "build",
    "fosters": "builds",
    "fostering": "building",
    "leverage": "use",
    "leveraging": "using",
    "utilize": "use",
    "navigate": "handle",
    "navigating": "handling",
    "landscape": "field",
    "realm": "world",
    "paradigm": "model",
    "robust": "solid",
    "seamless": "smooth",
    "seamlessly": "smoothly",
    "interplay": "interaction",
    "intricate": "involved",
}
CONTRACTIONS = {
    "i am": "I'm",
    "it is": "it's",
    "there is": "there's",
    "we are": "we're",
    "you are": "you're",
    "they are": "they're",
    "cannot": "can't",
    "will not": "won't",
} | {f"{verb} not": f"{verb}n't" for verb in ("do", "does", "did", "is", "are", "was", "would", "should", "could")}
SPELLED_OUT = rf"(?i)\b(?:{'|'.join(CONTRACTIONS)})(?= \w)(?! (?:and|or|but|when|is)\b)"
A_CONTRACTION = r"(?i)\w(?:n['’]t|['’](?:m|re|ve|ll|d))\b|\b(?:it|that|there|here|what|who|let|s?he)['’]s\b"
TASTES = {
    "no I": Taste(
        lambda text, _: not re.search(FIRST_PERSON, text),
        without(FIRST_PERSON),
        "Stop talking about yourself.|Too much me, me, me.|Drop the first person.|Nobody needs to hear what you feel.",
    ),
    "no you": Taste(
        lambda text, _: not re.search(YOU, text),
        without(YOU),
        "Don't address them directly.|Keep it impersonal, no 'you'.|Talk about the idea, not to the person.|"
        "Lose the second person.",
    ),
    "no questions": Taste(
        lambda text, _: "?" not in text,
        without(r"\?"),
        "Enough with the questions.|This isn't an interview.|State it instead of asking.|Ask nothing.",
    ),
    "under 45 words": Taste(
        lambda text, _: len(text.split()) < 45,
        lambda text, _: shortened(text, 38),
        "Way too long.|Nobody reads all that.|Trim it.|A wall of text.|Get to the point.|Half of this would do.",
    ),
    "two sentences": Taste(
        lambda text, _: len(sentences(text)) <= 2,
        lambda text, _: " ".join(sentences(text)[:2]),
        "Rambles.|Keep it to a line or two.|Much too wordy.|It's a comment, not an essay.|Cut most of this.",
    ),
    "one paragraph": Taste(
        lambda text, _: "\n" not in text.strip(),
        lambda text, _: text.strip().split("\n")[0],
        "Don't split it up.|A single block, please.|Why the second paragraph?|No line breaks.",
    ),
    "closing question": Taste(
        lambda text, _: text.rstrip().endswith("?"),
        with_a_question,
        "Finish by asking them something.|It gives them nothing to reply to.|Close on a question.|"
        "Invite an answer at the end.",
    ),
    "an example": Taste(
        lambda text, _: re.search(AN_EXAMPLE, text),
        with_an_example,
        "Too abstract, show a case.|Needs an example.|Illustrate it with something real.|Give a for-instance.",
    ),
    "their name": Taste(
        lambda text, author: author.casefold() in text.casefold(),
        lambda text, author: f"{author}, {text[0].lower()}{text[1:]}",
        "Use their name.|Say who you are talking to, by name.|Mention the author's name.|Call them by their handle.",
    ),
    "thanks first": Taste(
        lambda text, _: re.search(THANKS, " ".join(sentences(text)[:1])),
        with_thanks,
        "Thank them first.|Where are your manners? Start with a thank-you.|Open by saying thanks.|"
        "They took the time to post, so thank them before you dive in.|No thanks up front, and that reads as rude.",
    ),
    "short sentences": Taste(
        lambda text, _: all(map(is_short, sentences(text))),
        in_short_sentences,
        "Your sentences run on.|I ran out of breath before the full stop.|Shorter sentences, please.|"
        "One thought per sentence.|Too many clauses strung together.|Break up the long sentences.",
    ),
    "no hedging": Taste(
        lambda text, _: not re.search(A_HEDGE, text),
        without(A_HEDGE),
        "Stop hedging.|Too much maybe and perhaps.|Say it like you mean it.|Wishy-washy. Commit to a view.|"
        "Cut the 'might', 'seems' and 'I think' stuff.",
    ),
    "an emoji": Taste(
        lambda text, _: re.search(AN_EMOJI, text),
        with_an_emoji,
        "Throw in an emoji.|Looks cold without a smiley or something.|It's social media, use an emoji.|"
        "All words. Add one of those little faces.|Would one emoji kill you?",
    ),
    "no opening praise": Taste(
        lambda text, _: not opens_with_praise(text),
        without_opening_praise,
        "Don't start by buttering them up.|Skip the compliment and get on with it.|That opener is pure flattery.|"
        "Every bot begins with 'great post'. Don't.|Lead with your point, not with how good theirs was.",
    ),
    "bullet points": Taste(
        lambda text, _: len(re.findall(A_BULLET, text)) >= 2,
        as_bullets,
        "Put it in bullets.|I can't skim this. Make it a list.|Give each point its own line, with a dash in front.|"
        "Less prose, more bullet points.|The points are buried in paragraphs. List them.",
    ),
    "an exclamation": Taste(
        lambda text, _: "!" in text,
        with_an_exclamation,
        "So flat. Sound excited!|Not one exclamation mark?|Reads like a eulogy, give it some energy.|"
        "Put an exclamation point in there somewhere.|All those full stops make you sound bored.",
    ),
    "a sign-off": Taste(
        lambda text, _: re.search(A_SIGN_OFF, text.rstrip()[-60:]),
        with_a_sign_off,
        "It just stops. Say goodbye.|Sign off properly.|End with a 'cheers' or something.|"
        "Close it the way you would a friendly note.|Wish them well before you go.",
    ),
    "some pushback": Taste(
        lambda text, _: re.search(PUSHBACK, text),
        with_pushback,
        "You just agree with everything.|Push back on something.|Where's the weak spot in their argument? Say so.|"
        "I don't want to sound like a yes-man.|This only nods along. Raise a doubt or an objection.",
    ),
    "some advice": Taste(
        lambda text, _: re.search(ADVICE, text),
        with_advice,
        "Fine, but what should they do about it?|Give them something to try.|All musing and no help.|"
        "Suggest a next step.|I only comment when I have a tip to offer, and there isn't one here.",
    ),
    "no dashes": Taste(
        lambda text, _: not re.search(A_DASH, text),
        without_dashes,
        "Lose the em dashes.|Those long dashes scream AI.|I never punctuate with dashes.|"
        "Use a comma or a full stop like a normal person.|What's with the lines in the middle of sentences?",
    ),
    "no buzzwords": Taste(
        lambda text, _: not re.search(A_BUZZWORD, text),
        in_plain_words,
        "Too many buzzwords.|Nobody says 'resonates' or 'delve' out loud.|Use ordinary words.|"
        "Sounds like a consultant's slide deck.|That's chatbot vocabulary, not mine.",
    ),
    "contractions": Taste(
        lambda text, _: re.search(A_CONTRACTION, text) and not re.search(SPELLED_OUT, text),
        with_contractions,
        "Too stiff. I'd say 'don't' and 'it's'.|Use contractions.|Reads like a formal letter, loosen it up.|"
        "Who says 'it is' and 'do not' in a comment?|Write it the way I talk, with the words run together.",
    ),
}
SETS = {
    "brisk": ("no I", "under 45 words", "closing question"),
    "personal": ("one paragraph", "their name"),
    "dry": ("no you", "no questions", "two sentences"),
    "concrete": ("no I", "one paragraph", "an example"),
    "polite": ("short sentences", "thanks first"),
    "breezy": ("one paragraph", "no hedging", "an emoji"),
    "skimmable": ("no opening praise", "bullet points"),
    "cheery": ("no questions", "an exclamation", "a sign-off"),
    "skeptical": ("no opening praise", "some pushback"),
    "plain": ("one paragraph", "no buzzwords", "no dashes"),
    "practical": ("no hedging", "some advice"),
    "chatty": ("contractions", "their name", "closing question"),
}


class Owner:
    def __init__(self, tastes, seed):
        self.tastes = [TASTES[name] for name in tastes]
        self.random = random.Random(seed)
        self.reasons = []

    def faults(self, text, author=""):
        return [taste for taste in self.tastes if not taste.holds(text, author)]

    def edited(self, text, author=""):
        for taste in self.tastes:
            text = text if taste.holds(text, author) else taste.mend(text, author)
        return text

    def decide(self, api, draft):
        text, author = draft["text"], draft["target"]["author"]
        faults = self.faults(text, author)
        errs, edits, explains = (self.random.random() < share for share in (ERRS, EDITS, GIVES_A_REASON))
        address = f"/outbox/{draft['id']}"
        if bool(faults) == errs and api.post(f"{address}/approve").is_success:
            return
        if faults and edits and api.post(f"{address}/approve", json={"content": self.edited(text, author)}).is_success:
            return
        reason = NO_REASON
        if faults and explains:
            reason = self.random.choice(self.random.choice(faults).complaints.split("|"))
            self.reasons.append(reason)
        api.post(f"{address}/reject", json={"reason": reason}).raise_for_status()

    def review(self, api):
        """Picks in each trial, and approves what that favours. Returns the proposals as they then stood."""
        seen = []
        for waiting in reversed(api.get("/proposals").json()):
            address = f"/proposals/{waiting['id']}"
            trial = api.get(address).json()["last_trial"]
            for number, it in enumerate(trial["comparisons"] if trial else (), 1):
                if it["verdict"] == "open":
                    author = next(iter(it["authors"]), "")
                    before, after = (len(self.faults(it[side]["answer"], author)) for side in ("before", "after"))
                    choice = "neither" if before == after else "a" if (after < before) == it["after_is_a"] else "b"
                    api.post(f"{address}/picks", json={"number": number, "choice": choice}).raise_for_status()
            seen.append(api.get(address).json())
        for proposal in seen:
            if proposal["tally"] and proposal["tally"]["fixes"] > proposal["tally"]["breaks"]:
                body = {"public": True} if "is_public" in proposal else {}  # An earlier release had no audiences.
                api.post(f"/proposals/{proposal['id']}/approve", json=body).raise_for_status()
        return seen
