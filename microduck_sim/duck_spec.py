"""Our own MuJoCo description of the duck, built from the body's figures."""

import mujoco
import numpy as np

from microduck_core.robot.description import Box, Capsule, Sole, load_body
from microduck_core.robot.visuals import GREY, ORANGE, PLUMAGE, UNDER_PLUMAGE, WING

_HIDDEN_GROUP = 3
# Shapes meet the floor, but not each other.
_FLOOR_ONLY = {"contype": 0, "conaffinity": 1}


def duck_spec(*, soles_only: bool = False) -> mujoco.MjSpec:
    """The bare robot, without servos or floor. `soles_only` is quicker, and cannot lie down."""
    body = load_body()
    spec = mujoco.MjSpec()
    spec.modelname = "microduck"
    spec.compiler.degree = False
    for link in body.links:
        parent = spec.body(link.parent) if link.parent else spec.worldbody
        added = parent.add_body(
            name=link.name,
            pos=link.position_m,
            quat=link.orientation,
            mass=link.mass_kg,
            ipos=link.centre_of_mass_m,
            fullinertia=link.inertia_kg_m2,
            explicitinertial=True,
        )
        if link.hinge is None:
            added.add_freejoint(name="trunk")
        else:
            added.add_joint(
                name=link.hinge.name, axis=(0, 0, 1), range=np.radians(link.hinge.range_deg)
            )
    for sole in body.soles:
        _add_sole(spec, sole)
    if not soles_only:
        for shell in body.shells:
            _add_shell(spec, shell)
        for name, centre, radii, colour in PLUMAGE:
            spec.body(name).add_geom(
                type=mujoco.mjtGeom.mjGEOM_ELLIPSOID,
                pos=centre,
                size=radii,
                rgba=colour,
                contype=0,
                conaffinity=0,
            )
    return spec


def _add_sole(spec: mujoco.MjSpec, sole: Sole) -> None:
    spec.add_mesh(name=sole.link, uservert=np.ravel(sole.patch_m + sole.rim_m))
    spec.body(sole.link).add_geom(
        name=sole.link,
        type=mujoco.mjtGeom.mjGEOM_MESH,
        meshname=sole.link,
        rgba=ORANGE,
        **_FLOOR_ONLY,
    )


def _add_shell(spec: mujoco.MjSpec, shell: Box | Capsule) -> None:
    geom = spec.body(shell.link).add_geom(rgba=GREY, **_FLOOR_ONLY)
    if isinstance(shell, Box):
        geom.type, geom.pos, geom.size = (
            mujoco.mjtGeom.mjGEOM_BOX,
            shell.centre_m,
            shell.half_size_m,
        )
    else:
        geom.type, geom.fromto = mujoco.mjtGeom.mjGEOM_CAPSULE, shell.ends_m
        geom.size, geom.rgba = (shell.radius_m, 0, 0), WING
    if shell.link in UNDER_PLUMAGE:
        geom.group = _HIDDEN_GROUP
