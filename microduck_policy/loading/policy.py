"""A policy: a network together with its settings."""

import copy
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from microduck_core.config.documents import read_document, without_format_version
from microduck_core.config.layers import Layer, Setting, merge
from microduck_core.config.profile import Profile
from microduck_core.errors import InputError
from microduck_core.robot.joints import POLICY_JOINTS
from microduck_policy.loading.manifest import entries_of, gait_files, manifest_layer
from microduck_policy.loading.metadata import metadata_layers
from microduck_policy.loading.network import ACTION_SIZE, Network
from microduck_policy.loading.official import write_official_settings
from microduck_policy.loading.settings import (
    FORMAT_VERSION,
    TERM_SIZES,
    PolicySettings,
    default_layer,
)
from microduck_policy.loading.store import (
    BUNDLED_NAME,
    find_policy,
    find_set,
    is_official,
    settings_path,
)

# These say what a policy suits, and change nothing that it does.
_CLAIMS = ("simulation_only", "body", "servo_gains", "servo_model")


@dataclass(frozen=True)
class Policy:
    path: Path
    network: Network
    settings: PolicySettings
    origins: dict[str, Setting]
    notes: tuple[str, ...] = ()  # what its files say that is not applied

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def fingerprint(self) -> str:
        """A hash of the network, its weights and every setting that changes what it does."""
        settings = msgspec.to_builtins(self.settings)
        behaviour = {key: value for key, value in settings.items() if key not in _CLAIMS}
        encoded = msgspec.json.encode([self.network.sha256, behaviour], order="sorted")
        return hashlib.sha256(encoded).hexdigest()

    def twin(self) -> "Policy":
        """The same policy with a memory of its own."""
        return replace(self, network=copy.copy(self.network))

    def require_gait(self) -> None:
        if self.settings.role != "gait":
            raise InputError(
                f"{self.name} is a one-off move ({self.origins['role'].origin}), "
                "and cannot be driven by velocity commands. Choose a walking policy."
            )

    def mismatches(
        self, profile: Profile, delay_s: float | None = None, mjcf: Path | None = None
    ) -> list[str]:
        """The ways in which this robot is known to differ from the one in training."""
        settings, servo, found = self.settings, profile.servo, []
        if settings.body not in ("unknown", profile.body):
            found.append(
                f"{self.name} was trained for the body {settings.body}, not {profile.body}"
            )
        if settings.servo_gains and settings.servo_gains.get(servo.model) != servo.walking_gain:
            trained = ", ".join(
                f"{name} at gain {gain}" for name, gain in settings.servo_gains.items()
            )
            found.append(
                f"{self.name} was trained for {trained}, not {servo.model} at {servo.walking_gain}"
            )
        low_s, high_s = settings.trained_delay_s
        if delay_s is not None and not low_s <= round(delay_s, 4) <= high_s:
            found.append(
                f"the delay is {delay_s * 1000:.1f} ms, and {self.name} was trained for "
                f"{low_s * 1000:g} to {high_s * 1000:g} ms"
            )
        return found

    def why_not_on_hardware(self, profile: Profile) -> str:
        """Unlike `mismatches`, this holds what is unknown against the policy."""
        settings, reasons = self.settings, self.mismatches(profile)
        if settings.simulation_only:
            reasons.insert(0, f"{self.name} is for simulation only")
        unknown = ["body"] * (settings.body == "unknown") + ["servo_gains"] * (
            not settings.servo_gains
        )
        if unknown:
            reasons.append(
                f"it is unknown what {self.name} was trained for "
                f"(set {' and '.join(unknown)} in {settings_path(self.path).name})"
            )
        return "; ".join(reasons)


def walk_of_set(name_or_path: str | Path) -> Path | None:
    manifest = None if name_or_path == BUNDLED_NAME else find_set(name_or_path)
    if manifest is None:
        return None
    file = gait_files(entries_of(manifest)).get("walk")
    if file is None and Path(name_or_path).suffix == ".json":
        raise InputError(f"{manifest} has no policy with the slot 'walk'. Give it as --skills.")
    return manifest.with_name(Path(file).name) if file else None


def load_policy(name_or_path: str | Path) -> Policy:
    """Later layers win: defaults, the file's metadata, its manifest, its settings file."""
    path = walk_of_set(name_or_path) or find_policy(name_or_path)
    network = Network(path)
    if is_official(path):
        # A file that was put there by hand must run as a fetched one does.
        write_official_settings(path)
    layers = [
        default_layer(network.observation_size),
        *metadata_layers(network.metadata, f"metadata of {path.name}"),
        manifest_layer(path, network.observation_size),
    ]
    if (own := settings_path(path)).is_file():
        layers.append(
            Layer(str(own), without_format_version(read_document(own), own, FORMAT_VERSION))
        )
    settings, origins = merge(PolicySettings, layers)
    policy = Policy(path, network, settings, origins)
    _check_agreement(policy)
    return policy


def _check_agreement(policy: Policy) -> None:
    settings, size = policy.settings, policy.network.observation_size

    def refuse(key: str, found: str, expected: str) -> InputError:
        return InputError(
            f"{policy.path}: '{key}' ({policy.origins[key].origin}) has {found}, expected "
            f"{expected}. Correct it, or set '{key}' in {settings_path(policy.path).name}."
        )

    if unknown := [term for term in settings.layout if term not in TERM_SIZES]:
        raise refuse("layout", f"the term {unknown[0]!r}", f"only {', '.join(TERM_SIZES)}")
    if (total := sum(TERM_SIZES[term] for term in settings.layout)) != size:
        raise refuse("layout", f"{total} values", f"the network's {size}")
    if sorted(settings.joints) != sorted(POLICY_JOINTS):
        raise refuse(
            "joints", ", ".join(settings.joints), f"each of {', '.join(POLICY_JOINTS)} once"
        )
    if len(settings.home_rad) != ACTION_SIZE:
        raise refuse("home_rad", f"{len(settings.home_rad)} values", f"{ACTION_SIZE}")
    if isinstance(settings.action_scale, tuple) and len(settings.action_scale) != ACTION_SIZE:
        raise refuse("action_scale", f"{len(settings.action_scale)} values", f"1 or {ACTION_SIZE}")
    if settings.trained_delay_s[0] > settings.trained_delay_s[1]:
        raise refuse("trained_delay_s", "its longer delay first", "[shortest, longest]")
    # The default pose is that of today's body, in today's joint order.
    if policy.origins["home_rad"].origin == "default" and (
        size != 61 or settings.joints != POLICY_JOINTS
    ):
        raise refuse("home_rad", "no value from the policy", "the pose that it was trained around")
