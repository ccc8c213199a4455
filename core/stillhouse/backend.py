"""What a package that adds a backend may import. These names are public."""

from stillhouse.errors import CallFailed, ModelUnavailable, TooLong
from stillhouse.llm.protocol import ChatReply, ChatRequest, ModelInfo

__all__ = ["CallFailed", "ChatReply", "ChatRequest", "ModelInfo", "ModelUnavailable", "TooLong"]
