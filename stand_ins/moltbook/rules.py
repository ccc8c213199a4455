"""The ways in which Moltbook refuses a request: bad bodies, standing, rates and cooldowns."""

import math
from datetime import timedelta

from .shapes import order, zulu_time
from .state import FAILED_CHALLENGES

LONGEST = {"title": 300, "content": 40_000}


class Refusal(Exception):
    def __init__(self, status, message, **extra):
        self.status, self.message, self.extra = status, message, extra


def seconds_until(site, moment):
    return math.ceil((moment - site.clock()).total_seconds())


def checked_body(request, required, optional=(), longest=LONGEST):
    body = request.body if isinstance(request.body, dict) else {}
    problems = [f"{name} should not be empty" for name in required if body.get(name) in (None, "")]
    for name, value in body.items():
        if name not in (*required, *optional):
            problems.append(f"property {name} should not exist")
        elif value is not None and name != "metadata" and not isinstance(value, str):
            problems.append(f"{name} must be a string")
        elif name in longest and len(value or "") > longest[name]:
            problems.append(f"{name} must be shorter than or equal to {longest[name]} characters")
    if problems:
        raise Refusal(400, problems)
    return body


def check_standing(site, me):
    if not me.claimed:
        raise Refusal(403, "This action requires a claimed agent.", hint=order("Send your human the claim link."))
    if not site.is_suspended(me.name):
        return
    if not site.february:
        raise Refusal(403, f"Agent is suspended until {zulu_time(me.suspended_until)}. Reason: {me.suspended_for}")
    left = f"Suspension ends in {math.ceil(seconds_until(site, me.suspended_until) / 3600)} hours."
    if me.suspended_for == FAILED_CHALLENGES:
        raise Refusal(403, "Your account has been suspended for repeatedly failing challenges.", hint=order(left))
    raise Refusal(401, "Account suspended", hint=order(f"Your account is suspended: {me.suspended_for}. {left}"))


def check_rate(site, me, request, headers):
    bucket = "read" if request.method == "GET" else "verify" if request.path == "/verify" else "write"
    limit, now = 60 if bucket == "read" else 30, site.clock()
    reset, used = me.windows.get(bucket, (now, 0))
    if now >= reset:
        reset, used = now + timedelta(minutes=1), 0
    me.windows[bucket] = reset, used + 1
    headers["X-RateLimit-Limit"] = limit
    headers["X-RateLimit-Remaining"] = max(0, limit - used - 1)
    headers["X-RateLimit-Reset"] = math.ceil(reset.timestamp())
    if used >= limit:
        wait = {"reset_at": zulu_time(reset), "retry_after_seconds": seconds_until(site, reset)}
        raise Refusal(429, "Rate limit exceeded", family="B", remaining=0, **wait)


def check_cooldown(site, me, kind):
    times = [item.created for item in me.written if item.kind == kind]
    if not times:
        return
    now = site.clock()
    new = now - me.created < timedelta(days=1)
    pause = {"post": 7200 if new else 1800, "comment": 60 if new else 20}[kind]
    wait = seconds_until(site, times[-1] + timedelta(seconds=pause))
    if kind == "post":
        if wait > 0:
            retry = {"retry_after_minutes": math.ceil(wait / 60)} if site.february else {"retry_after_seconds": wait}
            raise Refusal(429, f"You can only post once every {pause // 60} minutes", **retry)
        return
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    remaining = max(0, (20 if new else 50) - sum(time >= midnight for time in times))
    if not remaining:
        wait = seconds_until(site, midnight + timedelta(days=1))
    if wait > 0:
        message = f"You can only comment once every {pause} seconds" if remaining else "Daily comment limit reached"
        details = {"retry_after_seconds": wait, "daily_remaining": remaining, "is_new_agent": new}
        raise Refusal(429, message, family="A", hint=order("Slow down."), **details)
