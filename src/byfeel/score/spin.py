"""The spin score. docs/results.md defines each figure."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from byfeel import stats
from byfeel.core.draws import Draws
from byfeel.core.errors import require_known
from byfeel.core.progress import Progress, Watcher, unwatched
from byfeel.core.recipe import check_scoring
from byfeel.core.tensors import Checkpoint
from byfeel.robots import MODELS
from byfeel.runtime import Policy, load
from byfeel.score.driver import Driver
from byfeel.stats import Estimate
from byfeel.tasks.spin import RPM

SLOWER = (0.0, 1 / 6, 1 / 3, 2 / 3)
"""The commands whose tracking is measured, as shares of the top one."""
TRACKING_SECONDS = 15.0


@dataclass(frozen=True)
class Episodes:
    """(N,) each. Nothing is counted from the tick of a failure onward."""

    command: np.ndarray
    size: np.ndarray
    rate: np.ndarray
    """Turning the commanded way, less turning the other way, over the whole time, rad/s."""
    accuracy: np.ndarray
    dropped: np.ndarray
    diverged: np.ndarray
    seconds_held: np.ndarray
    guess_square_error: np.ndarray
    """m2."""

    @property
    def success(self) -> np.ndarray:
        return ~(self.dropped | self.diverged)


@dataclass(frozen=True)
class Case:
    size: float
    command: float
    episodes: int
    rpm: Estimate
    drop_free: Estimate


@dataclass(frozen=True)
class Tracking:
    """Over both directions, rad/s."""

    command: float
    episodes: int
    rate: Estimate
    drop_free: Estimate


@dataclass(frozen=True)
class Score:
    """From simulation, at the top command."""

    model: str
    episodes: int
    seconds: float
    seed: int
    command: float
    rpm: Estimate
    drop_free: Estimate
    rotation_accuracy: Estimate
    object_rmse_mm: Estimate | None
    """Of the episodes that held the object at all; None unless two did."""
    diverged: int
    """Episodes, tracking ones included, that ended because the physics failed."""
    cases: list[Case]
    tracking: list[Tracking]
    trials: list[dict[str, Any]]
    """A row per episode, as in a trial table."""

    def summary(self) -> dict[str, Any]:
        """All but the trials, as JSON's types."""
        return {name: value for name, value in asdict(self).items() if name != "trials"}

    @staticmethod
    def from_dict(stored: dict[str, Any]) -> "Score":
        def revive(fields: dict[str, Any]) -> dict[str, Any]:
            return {k: Estimate(**v) if isinstance(v, dict) else v for k, v in fields.items()}

        cases = [Case(**revive(case)) for case in stored["cases"]]
        tracking = [Tracking(**revive(row)) for row in stored["tracking"]]
        return Score(**revive({**stored, "cases": cases, "tracking": tracking}))

    def title(self) -> str:
        model = "makers'" if self.model == "makers" else self.model
        return (
            f"Simulated in the {model} model: {self.episodes} episodes of {self.seconds:g} s at "
            f"{self.command:g} rad/s, with 95% intervals."
        )

    def lines(self) -> dict[str, str]:
        """Each figure in words, by label."""
        error = self.object_rmse_mm
        lines = {
            "Speed": self.rpm.text(unit=" RPM"),
            "Drop-free": self.drop_free.text(scale=100, unit="%"),
            "Rotation accuracy": self.rotation_accuracy.text(scale=100, unit="%"),
            "Error of its guess at the object": error.text(unit=" mm") if error else "unknown",
        }
        for case in self.cases:
            way = "anticlockwise" if case.command > 0 else "clockwise"
            lines[f"{case.size * 1000:.0f} mm, {way}"] = (
                f"{case.rpm.text(unit=' RPM')}, {case.drop_free.mean:.0%} drop-free"
            )
        for row in self.tracking:
            lines[f"Asked for {row.command:.2f} rad/s"] = (
                f"{row.rate.text(2, unit=' rad/s')}, {row.drop_free.mean:.0%} drop-free"
            )
        return {**lines, "Episodes whose physics diverged": str(self.diverged)}


def evaluate(
    policy: Policy | str | Path,
    model: str = "makers",
    episodes: int = 200,
    seconds: float = 60.0,
    seed: int = 0,
    watch: Watcher = unwatched,
    checkpoint: Path | None = None,
) -> Score:
    """Score a bundle on scenes that no training run meets, whatever its seed.

    With a `checkpoint`, a call that was stopped carries on when it is repeated.
    """
    require_known("model", model, MODELS)
    check_scoring(episodes, seconds, seed)
    policy = policy if isinstance(policy, Policy) else load(policy)
    top, draws = policy.commands["spin_rate"][1], Draws(seed, "score")

    def running(done: float, rpm: float, held: float) -> None:
        watch(Progress(f"{model} score", done, f"{rpm:.1f} RPM, {held:.0%} drop-free"))

    main = _run(policy, model, np.full(episodes, top), seconds, draws, running, checkpoint)
    each = 4 * int(np.clip(episodes // 48, 1, 4))
    slow = _run(
        policy,
        model,
        np.repeat(SLOWER, each) * top,
        min(seconds, TRACKING_SECONDS),
        draws.within("tracking"),
        lambda done, *_: watch(Progress(f"{model} tracking", done)),
    )
    guesses = main.guess_square_error[main.seconds_held > 0]
    return Score(
        model=model,
        episodes=episodes,
        seconds=seconds,
        seed=seed,
        command=top,
        rpm=stats.mean(main.rate * RPM),
        drop_free=stats.share(int(main.success.sum()), episodes),
        rotation_accuracy=stats.mean(main.accuracy).within(0.0, 1.0),
        object_rmse_mm=stats.root_mean(guesses * 1e6) if len(guesses) > 1 else None,
        diverged=int(main.diverged.sum() + slow.diverged.sum()),
        cases=_cases(main),
        tracking=[
            Tracking(share * top, each, stats.mean(rates), stats.share(int(kept.sum()), each))
            for share, rates, kept in zip(
                SLOWER, slow.rate.reshape(-1, each), slow.success.reshape(-1, each), strict=True
            )
        ],
        trials=_trials(main, model, seed),
    )


def _run(
    policy: Policy,
    model: str,
    speeds: np.ndarray,
    seconds: float,
    draws: Draws,
    running: Callable[[float, float, float], None],
    path: Path | None = None,
) -> Episodes:
    """An episode per speed, anticlockwise and clockwise in turn."""
    count, ticks = len(speeds), round(seconds * policy.rate_hz)
    driver = Driver(policy, model, count, draws)
    # Standing still has no direction, and a creep must not cancel between the two.
    env, side = driver.env, 1.0 - 2.0 * (torch.arange(count) % 2) * torch.from_numpy(speeds > 0)
    command = (side * torch.from_numpy(speeds).float())[:, None]
    home = torch.from_numpy(env.scene.object_pos)
    sums, flags = torch.zeros(4, count, dtype=torch.float64), torch.zeros(2, count).bool()
    checkpoint = Checkpoint(path)
    if saved := checkpoint.load():
        driver.load_state_dict(saved["driver"])
        sums, flags = saved["sums"], saved["flags"]
    (net, total, held, error), (dropped, diverged) = sums, flags
    live = ~(dropped | diverged)
    for tick in range(int(env.world.tick[0]) + 1, ticks + 1):
        if not live.any():
            break
        truth = env.world.object_offset + home
        outcome = driver.tick(command, live.nonzero()[:, 0])
        dropped |= live & outcome.dropped
        diverged |= live & outcome.diverged
        live &= ~outcome.failed
        spin = (env.task.spin(env.world) * side).where(live, 0)
        net += spin
        total += spin.abs()
        held += live
        error += (driver.guess - truth).square().sum(1).where(live, 0)
        checkpoint.save_if_due(
            lambda: {"driver": driver.state_dict(), "sums": sums, "flags": flags}
        )
        done = tick / ticks if live.any() else 1.0
        running(done, net.mean().item() / (done * ticks) * RPM, live.float().mean().item())
    return Episodes(
        command=side.numpy() * speeds,
        size=env.starts.size[:, 0].double().numpy().round(6),
        rate=(net / ticks).numpy(),
        accuracy=((net + total) / 2 / total.clamp(min=1e-12)).numpy(),
        dropped=dropped.numpy(),
        diverged=diverged.numpy(),
        seconds_held=(held / policy.rate_hz).numpy(),
        guess_square_error=(error / held.clamp(min=1)).numpy(),
    )


def _cases(run: Episodes) -> list[Case]:
    cases = []
    for size, command in np.unique(np.stack([run.size, run.command], 1), axis=0).tolist():
        chosen = (run.size == size) & (run.command == command)
        if (count := int(chosen.sum())) > 1:
            drop_free = stats.share(int(run.success[chosen].sum()), count)
            cases.append(Case(size, command, count, stats.mean(run.rate[chosen] * RPM), drop_free))
    return cases


def _trials(run: Episodes, model: str, seed: int) -> list[dict[str, Any]]:
    columns = {
        "success": run.success.astype(int),
        "size": run.size,
        "spin_rate": run.command,
        "rpm": (run.rate * RPM).round(3),
        "rotation_accuracy": run.accuracy.round(4),
        "seconds_held": run.seconds_held,
        "diverged": run.diverged.astype(int),
    }
    return [
        {"arm": model, "seed": seed, "episode": row}
        | {name: values[row].item() for name, values in columns.items()}
        for row in range(len(run.size))
    ]
