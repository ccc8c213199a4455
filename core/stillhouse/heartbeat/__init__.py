"""`heartbeat`, `goals`, `requests` and `society`: the agent picks a goal, and pursues it under a contract.

`beating` surveys the home and starts a beat. `beat` is the pipeline, which changes nothing until it commits.
"""

from stillhouse.heartbeat.answering import RequestAnswered, answer_request, list_requests, request_decisions
from stillhouse.heartbeat.audit_watch import watch_audit
from stillhouse.heartbeat.beat import HEARTBEAT
from stillhouse.heartbeat.beating import Beat, beat_once, is_due
from stillhouse.heartbeat.commons import PeerMessage, commons_in
from stillhouse.heartbeat.goals import GOALS
from stillhouse.heartbeat.healing import AILMENTS, Ailment, diagnose
from stillhouse.heartbeat.morning import prepare_brief
from stillhouse.heartbeat.news import gather_news
from stillhouse.heartbeat.overview import SHOWN, Direction, GoalReport, direction_of
from stillhouse.heartbeat.peers import peer_author
from stillhouse.heartbeat.requests import Request, find_request, notice, waiting_requests
from stillhouse.heartbeat.society import convene, members_of

__all__ = [
    "AILMENTS",
    "GOALS",
    "HEARTBEAT",
    "SHOWN",
    "Ailment",
    "Beat",
    "Direction",
    "GoalReport",
    "PeerMessage",
    "Request",
    "RequestAnswered",
    "answer_request",
    "beat_once",
    "commons_in",
    "convene",
    "diagnose",
    "direction_of",
    "find_request",
    "gather_news",
    "is_due",
    "list_requests",
    "members_of",
    "notice",
    "peer_author",
    "prepare_brief",
    "request_decisions",
    "waiting_requests",
    "watch_audit",
]
