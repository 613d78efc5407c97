"""The duck in 3D, drawn by viser. Nothing that arrives through viser reaches the robot."""

import contextlib
import io
import math

import numpy as np
import trimesh
import viser

from microduck_core.robot import visuals
from microduck_core.robot.description import Box, load_body
from microduck_core.robot.joints import JOINT_INDEX, Array
from microduck_core.robot.kinematics import Soles, orientation_in_parent
from microduck_core.robot.rotations import (
    from_rotation_vector,
    multiply,
    roll_pitch_yaw_rad,
    to_matrix,
)

_JAW_HINGE_M = np.array([-0.008, 0, -0.03])


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Any client may ask viser for a public tunnel. The duck has none."""


class Scene:
    """The camera turns with the duck, which stays over the origin."""

    def __init__(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):  # its banner has the wrong address
            self._server = _PrivateServer("127.0.0.1", 0, verbose=False)
        self.port: int = self._server.get_port()
        self._body, self._soles, scene = load_body(), Soles(), self._server.scene
        self._server.gui.configure_theme(show_logo=False, show_share_button=False)
        camera = self._server.initial_camera
        camera.position, camera.look_at = (0.32, 0.27, 0.22), (0.0, 0.0, 0.135)
        camera.fov = math.radians(50)
        # Plain lights, which a phone draws quickly.
        scene.configure_environment_map(None)
        scene.configure_default_lights(False, cast_shadow=False)
        scene.add_light_ambient("/sky", intensity=1.6)
        scene.add_light_directional("/sun", intensity=2.0, position=(1.0, 0.3, 1.5))
        self._floor = scene.add_grid(
            "/floor", 4, 4, cell_size=0.05, section_size=0.25, fade_distance=2
        )
        paths: dict[str | None, str] = {None: ""}
        self._frames = {}
        for link in self._body.links:
            paths[link.name] = f"{paths[link.parent]}/{link.name}"
            self._frames[link.name] = scene.add_frame(
                paths[link.name], False, position=link.position_m
            )
        self._jaw = scene.add_frame(
            f"{self._frames['head'].name}/jaw", False, position=_JAW_HINGE_M
        )
        for number, (link_name, mesh, colour) in enumerate(self._meshes()):
            frame = self._jaw if link_name == "jaw" else self._frames[link_name]
            rgb = (colour[0], colour[1], colour[2])
            scene.add_mesh_simple(f"{frame.name}/{number}", mesh.vertices, mesh.faces, color=rgb)

    def _meshes(self) -> list[tuple[str, trimesh.Trimesh, tuple[float, ...]]]:
        meshes: list[tuple[str, trimesh.Trimesh, tuple[float, ...]]] = []
        for part in visuals.PLUMAGE:
            link, centre_m, radii_m, colour = part
            if part is visuals.LOWER_BEAK:
                link, centre_m = "jaw", centre_m - _JAW_HINGE_M
            ball = trimesh.creation.icosphere(2)
            meshes.append(
                (link, trimesh.Trimesh(ball.vertices * radii_m + centre_m, ball.faces), colour)
            )
        for shell in self._body.shells:
            if shell.link in visuals.UNDER_PLUMAGE:
                continue
            if isinstance(shell, Box):
                meshes.append(
                    (
                        shell.link,
                        _box(np.array(shell.centre_m), np.array(shell.half_size_m)),
                        visuals.GREY,
                    )
                )
            else:
                rod = trimesh.creation.cylinder(
                    shell.radius_m, segment=np.reshape(shell.ends_m, (2, 3))
                )
                meshes.append((shell.link, rod, visuals.WING))
        for sole in self._body.soles:
            low, high = (pick(sole.patch_m + sole.rim_m, axis=0) for pick in (np.min, np.max))
            meshes.append((sole.link, _box((low + high) / 2, (high - low) / 2), visuals.ORANGE))
        return meshes

    def show(self, positions_rad: Array, orientation: Array, travelled_m: Array) -> None:
        unturn = from_rotation_vector(np.array([0, 0, -roll_pitch_yaw_rad(orientation)[2]]))
        level = multiply(unturn, orientation)
        lowest_m = (to_matrix(level) @ self._soles.points_m(positions_rad))[:, 2].min()
        with self._server.atomic():
            for link in self._body.links:
                frame = self._frames[link.name]
                frame.wxyz = orientation_in_parent(link, positions_rad) if link.parent else level
            self._frames["trunk"].position = np.array([0, 0, max(-lowest_m, 0.045)])
            self._jaw.wxyz = from_rotation_vector(
                np.array([0, positions_rad[JOINT_INDEX["mouth"]], 0])
            )
            self._floor.wxyz = unturn
            self._floor.position = to_matrix(unturn) @ np.append(-(travelled_m[:2] % 0.25), 0)

    def close(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self._server.stop()


def _box(centre_m: Array, half_size_m: Array) -> trimesh.Trimesh:
    cube = trimesh.creation.box(2 * half_size_m)
    # Each face has its own corners, so that it is shaded flat.
    corners = cube.vertices[cube.faces].reshape(-1, 3) + centre_m
    return trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False)
