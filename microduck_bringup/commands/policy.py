"""microduck policy info | fetch"""

import argparse
import sys

from microduck_bringup.commands.common import Commands, add_command, report
from microduck_policy.store import BUNDLED_NAME, OFFICIAL_REPOSITORY, name_of, settings_path


def add_commands(commands: Commands) -> None:
    group = commands.add_parser("policy", help="inspect and download policies")
    actions = group.add_subparsers(required=True, metavar="ACTION")
    info = add_command(actions, "info", "check a policy and show its settings", _info)
    info.add_argument("policy", nargs="?", default=BUNDLED_NAME, help="a name or an .onnx file")
    fetch = add_command(actions, "fetch", "download policies from Hugging Face", _fetch)
    fetch.add_argument(
        "names", nargs="*", metavar="NAME", help="the policies to get (default: all)"
    )
    fetch.add_argument(
        "--repo", default=OFFICIAL_REPOSITORY, help="owner/name (default: %(default)s)"
    )
    fetch.add_argument("--revision", help="a branch, tag or commit")


def _info(arguments: argparse.Namespace) -> int:
    from microduck_core.layers import describe
    from microduck_policy.policy import load_policy

    policy = load_policy(arguments.policy)
    network = policy.network
    data = {
        "name": policy.name,
        "path": str(policy.path),
        "sha256": network.sha256,
        "observation_size": network.observation_size,
        "recurrent": network.is_recurrent,
        "simulation_only": policy.settings.simulation_only,
        "settings": {
            key: {"value": setting.value, "origin": setting.origin}
            for key, setting in policy.origins.items()
        },
    }
    traits = [f"{network.observation_size} inputs"]
    traits += ["recurrent"] * network.is_recurrent
    traits += ["for simulation only"] * policy.settings.simulation_only
    lines = [
        f"{policy.name}: {', '.join(traits)}",
        f"file    {policy.path}",
        f"sha256  {network.sha256}",
        f"settings (change them in {settings_path(policy.path).name}, beside the file):",
        describe(policy.origins),
    ]
    report(arguments, data, lines)
    return 0


def _fetch(arguments: argparse.Namespace) -> int:
    from microduck_policy.fetch import fetch_policies

    fetched = fetch_policies(arguments.names, arguments.repo, arguments.revision)
    for refusal in fetched.refused:
        print(f"not fetched: {refusal}", file=sys.stderr)
    data = {
        "fetched": [{"name": name_of(path), "path": str(path)} for path in fetched.paths],
        "refused": fetched.refused,
    }
    report(arguments, data, [f"--policy {name_of(path)}  ({path})" for path in fetched.paths])
    return 1 if fetched.refused else 0
