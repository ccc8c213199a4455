"""OpenAI's chat API, so that any chat client can select the agent as a model."""

from stillhouse_api.completions.routes import MODELS, router

__all__ = ["MODELS", "router"]
