"""How the duck is drawn."""

ORANGE = (1.0, 0.45, 0.08, 1.0)
YELLOW = (1.0, 0.82, 0.2, 1.0)
WING = (0.96, 0.7, 0.12, 1.0)
GREY = (0.25, 0.26, 0.3, 1.0)
BLACK = (0.03, 0.03, 0.04, 1.0)
WHITE = (1.0, 1.0, 1.0, 1.0)

LOWER_BEAK = ("head", (-0.009, 0, -0.054), (0.005, 0.023, 0.028), ORANGE)
# Massless ellipsoids that touch nothing: link, centre, radii, colour. In the head's frame
# x is up and z is backwards.
PLUMAGE = (
    ("trunk", (-0.008, 0, 0.012), (0.052, 0.039, 0.036), YELLOW),
    ("trunk", (-0.054, 0, 0.027), (0.022, 0.018, 0.009), WING),
    ("trunk", (-0.016, 0.036, 0.019), (0.032, 0.007, 0.017), WING),
    ("trunk", (-0.016, -0.036, 0.019), (0.032, 0.007, 0.017), WING),
    ("head", (0.008, 0, -0.012), (0.035, 0.042, 0.048), YELLOW),
    ("head", (0.0, 0, -0.058), (0.007, 0.027, 0.03), ORANGE),
    LOWER_BEAK,
    ("head", (0.02, 0.025, -0.04), (0.009, 0.009, 0.009), WHITE),
    ("head", (0.02, -0.025, -0.04), (0.009, 0.009, 0.009), WHITE),
    ("head", (0.021, 0.028, -0.044), (0.0055, 0.0055, 0.0055), BLACK),
    ("head", (0.021, -0.028, -0.044), (0.0055, 0.0055, 0.0055), BLACK),
    ("neck", (0, -0.03, 0.0145), (0.017, 0.052, 0.018), YELLOW),
    ("left_shin", (0, 0.024, -0.012), (0.012, 0.039, 0.014), ORANGE),
    ("right_shin", (-0.024, 0, -0.012), (0.039, 0.012, 0.014), ORANGE),
)
UNDER_PLUMAGE = ("trunk", "neck", "head", "left_shin", "right_shin")
