"""A recording that plays in any browser, offline. Making it needs no OpenGL."""

import torch

from byfeel.core.draws import Draws
from byfeel.runtime import Policy
from byfeel.score.driver import Driver
from byfeel.view.stage import Stage, local_server

SECONDS_EACH_WAY = 6


def replay_page(policy: Policy, seed: int) -> str:
    """A whole HTML page: the score's first scene, at the top command one way, then the other."""
    driver = Driver(policy, "makers", 1, Draws(seed, "score"))
    with local_server() as server:
        stage = Stage(server, driver)
        recording = server.get_scene_serializer()
        for rate in reversed(policy.commands["spin_rate"]):
            for _ in range(SECONDS_EACH_WAY * policy.rate_hz):
                if driver.tick(torch.tensor([[rate]])).diverged.item():
                    return recording.as_html()
                stage.update()
                recording.insert_sleep(1 / policy.rate_hz)
        return recording.as_html()
