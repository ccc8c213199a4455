"""How fast a token may call."""

from stillhouse_api.throttle import BURST_SECONDS, Throttle


def test_each_token_has_its_own_rate(write, serve):
    write("stillhouse.toml", "server.requests_per_second = 1")
    with serve() as api:
        refused = next(
            r for _ in range(1000) if (r := api.get("/status", headers={"Authorization": "x"})).status_code == 429
        )
        assert (refused.headers["Retry-After"], api.get("/status").status_code) == ("1", 200)


def test_an_allowance_comes_back_with_time():
    now = [0.0]
    throttle = Throttle(2, lambda: now[0])
    assert sum(throttle.admits("owner") for _ in range(100)) == 2 * BURST_SECONDS
    now[0] += 3
    assert sum(throttle.admits("owner") for _ in range(100)) == 6
