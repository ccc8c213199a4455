"""What the owner can type in place of a message, in any chat. The command imports this, so it imports no FastAPI."""

from dataclasses import dataclass

from stillhouse import Agent

NAMES = ("/good", "/bad", "/better", "/remember", "/always", "/help")
HELP = (
    "/good or /bad, with a comment if you like, rates the last answer, and /better TEXT corrects it.\n"
    "/remember TEXT keeps a note, word for word."
)


@dataclass(frozen=True)
class SlashCommand:
    name: str
    text: str

    @classmethod
    def typed_in(cls, message: str) -> "SlashCommand | None":
        """A paste may begin like a command, so only a better answer can have several lines."""
        first, *rest = message.split(maxsplit=1) or [""]
        command = cls(first.lower(), "".join(rest).strip())
        is_typed = command.name == "/better" or len(command.text.splitlines()) <= 1
        return command if command.name in NAMES and is_typed else None

    def obey(self, agent: Agent, last_answer: str | None) -> str:
        """Return what to tell the owner. `/always` changes the character, so it is for callers who may."""
        if self.name == "/always":
            return "A rule is made in the console, or with `stillhouse instruct TEXT`."
        if self.name == "/remember" and self.text:
            return f"It is remembered, as {agent.remember(self.text).id}."
        if self.name not in ("/good", "/bad") and not (self.name == "/better" and self.text):
            return HELP
        if last_answer is None:
            return "There is no stored answer just before this. Ask something first."
        if self.name == "/better":
            agent.feedback(last_answer, good=False, better=self.text)
            return f"{last_answer} is corrected."
        agent.feedback(last_answer, good=self.name == "/good", comment=self.text)
        return f"{last_answer} is marked {self.name[1:]}."
