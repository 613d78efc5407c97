import pytest

from microduck_bringup import testing
from microduck_core.errors import InputError
from support.paths import PROJECT

SCENARIOS = PROJECT / "examples" / "scenarios"


@pytest.mark.parametrize(("name", "backend"), [("shove", "sim"), ("bad_cable", "virtual")])
def test_the_file_of_a_rollout_also_runs_on_real_nodes(name, backend):
    path = SCENARIOS / f"{name}.yaml"
    assert testing.run_scenario(path, backend, settings=testing.PATIENT_LIMITS).failures == ()


def test_a_bus_fault_needs_a_bus():
    with pytest.raises(InputError, match="Run it on virtual"):
        testing.run_scenario(SCENARIOS / "bad_cable.yaml", "sim")
