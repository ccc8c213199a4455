"""How a home is being run, and whether the services around it answer. `status`, `doctor` and a beat all ask."""

from stillhouse.deployment.probing import probe
from stillhouse.deployment.services import Deployment, deployment_of, model_problem, silent_calls

__all__ = ["Deployment", "deployment_of", "model_problem", "probe", "silent_calls"]
