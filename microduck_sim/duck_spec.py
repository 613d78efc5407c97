"""Our own MuJoCo description of the duck, built from the body's figures."""

import mujoco
import numpy as np

from microduck_core.description import Box, Capsule, Sole, load_body

_ORANGE = (1.0, 0.45, 0.08, 1.0)
_YELLOW = (1.0, 0.82, 0.2, 1.0)
_WING = (0.96, 0.7, 0.12, 1.0)
_GREY = (0.25, 0.26, 0.3, 1.0)
_BLACK = (0.03, 0.03, 0.04, 1.0)
_WHITE = (1.0, 1.0, 1.0, 1.0)

# Massless ellipsoids that touch nothing: link, centre, radii, colour. In the head's frame
# x is up and z is backwards.
_PLUMAGE = (
    ("trunk", (-0.008, 0, 0.012), (0.052, 0.039, 0.036), _YELLOW),
    ("trunk", (-0.054, 0, 0.027), (0.022, 0.018, 0.009), _WING),
    ("trunk", (-0.016, 0.036, 0.019), (0.032, 0.007, 0.017), _WING),
    ("trunk", (-0.016, -0.036, 0.019), (0.032, 0.007, 0.017), _WING),
    ("head", (0.008, 0, -0.012), (0.035, 0.042, 0.048), _YELLOW),
    ("head", (0.0, 0, -0.058), (0.007, 0.027, 0.03), _ORANGE),
    ("head", (-0.009, 0, -0.054), (0.005, 0.023, 0.028), _ORANGE),
    ("head", (0.02, 0.025, -0.04), (0.009, 0.009, 0.009), _WHITE),
    ("head", (0.02, -0.025, -0.04), (0.009, 0.009, 0.009), _WHITE),
    ("head", (0.021, 0.028, -0.044), (0.0055, 0.0055, 0.0055), _BLACK),
    ("head", (0.021, -0.028, -0.044), (0.0055, 0.0055, 0.0055), _BLACK),
    ("neck", (0, -0.03, 0.0145), (0.017, 0.052, 0.018), _YELLOW),
    ("left_shin", (0, 0.024, -0.012), (0.012, 0.039, 0.014), _ORANGE),
    ("right_shin", (-0.024, 0, -0.012), (0.039, 0.012, 0.014), _ORANGE),
)
_UNDER_PLUMAGE = ("trunk", "neck", "head", "left_shin", "right_shin")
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
        for name, centre, radii, colour in _PLUMAGE:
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
        rgba=_ORANGE,
        **_FLOOR_ONLY,
    )


def _add_shell(spec: mujoco.MjSpec, shell: Box | Capsule) -> None:
    geom = spec.body(shell.link).add_geom(rgba=_GREY, **_FLOOR_ONLY)
    if isinstance(shell, Box):
        geom.type, geom.pos, geom.size = (
            mujoco.mjtGeom.mjGEOM_BOX,
            shell.centre_m,
            shell.half_size_m,
        )
    else:
        geom.type, geom.fromto = mujoco.mjtGeom.mjGEOM_CAPSULE, shell.ends_m
        geom.size, geom.rgba = (shell.radius_m, 0, 0), _WING
    if shell.link in _UNDER_PLUMAGE:
        geom.group = _HIDDEN_GROUP
