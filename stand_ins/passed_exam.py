"""For whatever needs a model's verdicts on the owner's notes to be acted on, and is not about the exam."""

from stillhouse.llm.fitness import note_exam


def pass_exam(agent):
    """As if the agent's chat model had sat `doctor --model` and passed."""
    workspace = agent._workspace
    note_exam(workspace.database, workspace.chat_model(), None, workspace.clock())
