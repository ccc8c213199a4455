"""How a home is being run, and whether the services around it answer. `status`, `doctor` and a beat all ask."""

from stillhouse.deployment.probing import probe
from stillhouse.deployment.services import Deployment, deployment_of, model_problem, silent_calls
from stillhouse.deployment.speed import SMALLER_MODEL, Speed, known_speed, remark_on, time_model

__all__ = [
    "SMALLER_MODEL",
    "Deployment",
    "Speed",
    "deployment_of",
    "known_speed",
    "model_problem",
    "probe",
    "remark_on",
    "silent_calls",
    "time_model",
]
