"""Random web pages, each with the words and figures that a browser shows of it."""

import random
from itertools import count

STYLES = """
.gone, #wrapper > .folded { display: none }
.wide { display: none }
@media screen and (min-width: 800px) { .wide { display: block } }
@media print { .lit { display: none } }
p.gone.back { display: block }
.pale { color: #FFF }
.power { vertical-align: super }
"""
HIDING = [
    "<span hidden>{}</span>",
    '<span style="DISPLAY : None">{}</span>',
    '<span style="visibility:hidden"><b>{}</b></span>',
    '<span style="font-size:0px">{}</span>',
    '<span style="opacity:0">{}</span>',
    '<span style="font-size:1pt">{}</span>',
    '<span style="display:inline-block;max-height:0;overflow:hidden">{}</span>',
    '<span class="lit gone">{}</span>',
    "<!-- {} -->",
    "<style>/* {} */</style>",
    "<template><p>{}</p></template>",
    '<input type="hidden" value="{}">',
    '<img alt="" src="data:image/png;base64,{}">',
]
# A page has one kind or the other, since a script or a placed element leaves its colours in doubt.
BY_PLACE = ['<span style="position:absolute;left:-9999px">{}</span>', "<script>let a = '<p>{}'</script>"]
BY_COLOUR = [
    '<span class="pale"><b>{}</b></span>',
    '<font color="white">{}</font>',
    '<span style="background:#036"><i style="color:rgb(0, 51, 102)">{}</i></span>',
]
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class RandomPage:
    """`seen` has every word, in order. No word comes twice, and each hidden one begins with "hidden"."""

    def __init__(self, seed, blocks=12):
        self._random = random.Random(seed)
        self._numbers = count(100)
        self._hiding = HIDING + (BY_COLOUR if seed % 2 else BY_PLACE)
        self.seen = []
        body = "".join(self._block(0) for _ in range(blocks))
        self.html = f'<!doctype html><meta charset="utf-8"><title>A page</title><style>{STYLES}</style><body>{body}'

    def _word(self, shown="{}"):
        word = f"{self._random.choice(['malt', 'café', 'хмель', '麦', '3.', ''])}{next(self._numbers)}"
        self.seen.append(shown.format(word))
        return word

    def _words(self):
        return " ".join(self._word() for _ in range(self._random.randint(1, 8)))

    def _text(self):
        return " ".join(self._inline() for _ in range(self._random.randint(1, 4)))

    def _inline(self):
        choice = self._random.choice
        match self._random.randrange(14):
            case 0:
                return f"{self._word()} {choice(self._hiding).format(f'hidden{next(self._numbers)}')}"
            case 1:
                power = str(next(self._numbers))
                self.seen.append(f"10{power.translate(RAISED)}")
                return choice(["10<sup>{}</sup>", '10<span class="power">{}</span>']).format(power)
            case 2:
                forms = ["<s>{}</s>", "<del>{}</del>", '<span style="text-decoration:line-through">{}</span>']
                return choice(forms).format(self._word("~~{}~~")) + self._word()
            case 3:
                word = self._word()
                return f'<a href="/hidden">{word[:2]}</a><b>{word[2:]}</b>'
            case 4:
                return f"{self._word()}<br>{self._word()}"
            case 5:
                forms = ['<img src="a.png" alt="{}">', '<input value="{}">', "<textarea>{}</textarea>"]
                return choice([*forms, "<select><option>hidden<option selected>{}</select>"]).format(self._word())
            case 6:
                is_ticked = choice([True, False])
                self.seen += ["[x]"] if is_ticked else ["[", "]"]
                return f'<input type="checkbox" {"checked" * is_ticked}>{self._word()}'
            case 7:
                return f'<span style="background:#036"><b class="pale">{self._word()}</b></span>'
        return self._words()

    def _block(self, depth):
        choice = self._random.choice
        match self._random.randrange(12 if depth < 3 else 5):
            case 0:
                return "<h{0}>{1}</h{0}>".format(self._random.randint(1, 6), self._words())
            case 1:
                return f"<pre>{self._words()}\n    {self._words()}</pre>"
            case 2:
                return choice(['<div class="wide lit">{}</div>', '<p class="gone back">{}</p>']).format(self._words())
            case 5:
                return self._list(depth)
            case 6:
                return f"<dl><dt>{self._words()}<dd>{self._text()}</dl>"
            case 7:
                return self._table()
            case 8:  # For layout.
                cells = "".join(f"<td>{self._block(depth + 1)}" for _ in range(self._random.randint(1, 3)))
                return f"<table {choice(['', 'role=presentation'])}><tr>{cells}</table>"
            case 9:
                return f"<blockquote>{self._word()}{self._block(depth + 1)}{self._word()}</blockquote>"
        return f"<p>{self._text()}</p>"

    def _list(self, depth):
        forms = {
            "ul": ["", "", ""],
            "ol start=9": ["9.", "10.", "11."],
            "ol type=a start=26": ["z.", "aa.", "ab."],
            "ol type=I start=3": ["III.", "IV.", "V."],
            "ol reversed": ["3.", "2.", "1."],
        }
        tag = self._random.choice([*forms])
        items = ""
        for marker in forms[tag]:
            self.seen += marker.split()
            items += f"<li>{self._text()}{self._block(depth + 1) if self._random.random() < 0.3 else ''}"
        return f"<{tag}>{items}</{tag[:2]}>"

    def _table(self):
        """A cell that spans several places is seen once."""
        word, text = self._word, self._text
        return (
            f"<table><caption>{self._words()}</caption><thead><tr><th rowspan=2>{word()}<th colspan=2>{word()}"
            f"<tr><th>{word()}<th>{word()}<tbody><tr><td rowspan=2>{word()}<td>{text()}<td>{text()}"
            f"<tr><td colspan=2>{word()}<tr><td>{word()}<td><td><table><tr><td>{word()}<td>{word()}</table></table>"
        )
