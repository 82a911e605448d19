# pyright: reportMissingImports=false
"""Draw a saved splat with MuJoCo Warp's CPU renderer, and print images per second.

That uses one core, so several of these run at once. Each says when it is ready, and then waits.
"""

import contextlib
import sys
import time

import mujoco
import mujoco_warp
import numpy as np
import warp


def main(path: str, seconds: float, rounds: int) -> None:
    scene = np.load(path)
    side, focal, cameras = int(scene["side"]), float(scene["focal"]), scene["cameras"]
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(size=[1e-3, 0, 0], pos=[0, 0, 1e3])
    spec.worldbody.add_camera(fovy=np.degrees(2 * np.arctan(side / 2 / focal)))
    model = spec.compile()
    with contextlib.redirect_stdout(sys.stderr):
        warp.set_device("cpu")
        ours, data = mujoco_warp.put_model(model), mujoco_warp.make_data(model)
        mujoco_warp.kinematics(ours, data)
        context = mujoco_warp.create_render_context(
            model,
            cam_res=(side, side),
            render_rgb=True,
            render_depth=True,
            **{f"splat_{x}": scene[x] for x in ("position", "rotation", "scale", "rgba")},
        )

        def draw(number: int) -> None:
            pose = np.linalg.inv(cameras[number % len(cameras)])
            data.cam_xpos.numpy()[0, 0] = pose[:3, 3]
            data.cam_xmat.numpy()[0, 0] = pose[:3, :3] * [1, -1, -1]
            mujoco_warp.render(ours, data, context)

        draw(0)
    covered = float((context.depth_data.numpy() > 0).mean())
    print(covered, flush=True)
    for _ in range(rounds):
        sys.stdin.readline()
        start, images = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds:
            draw(images)
            images += 1
        print(images / elapsed, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
