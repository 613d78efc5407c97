"""Loading another gait beside the running one, and saying which policies are in force."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import Float64MultiArray, String

from microduck_core.config.snapshot import settings_text
from microduck_core.errors import MicroduckError
from microduck_core.plant.types import Reply
from microduck_core.ros import messages, names
from microduck_core.ros.runtime import Runtime
from microduck_policy.delay.compensation import Compensation
from microduck_policy.loading.policy import Policy
from microduck_policy.safety.supervisor import Supervisor

Gait = tuple[Policy, Compensation | None]


class GaitSwap:
    """A thread reads and checks the file, so that the tick only has to switch over."""

    def __init__(
        self, runtime: Runtime, supervisor: Supervisor, load: Callable[[str], Gait]
    ) -> None:
        self._log, self._supervisor, self._load = runtime.log, supervisor, load
        self._worker = ThreadPoolExecutor(1, "loader")
        self._loading: tuple[str, Future[Gait]] | None = None
        node = runtime.node
        self._settings = node.create_publisher(String, names.POLICY_SETTINGS, names.LATCHED)
        self._delay_range = node.create_publisher(
            Float64MultiArray, names.DELAY_RANGE, names.LATCHED
        )
        self._results = node.create_publisher(DiagnosticStatus, names.LOAD_RESULT, names.PUBLISH)
        node.create_subscription(String, names.LOAD_POLICY, self._on_request, names.PUBLISH)
        self._announce()

    def finish_loading(self) -> None:
        """Call between ticks."""
        if self._loading is None or not self._loading[1].done():
            return
        (name, loaded), self._loading = self._loading, None
        try:
            reply = self._supervisor.swap_gait(*loaded.result())
        except Exception as error:  # whatever a file does, the old gait must go on
            known = isinstance(error, MicroduckError)
            reply = Reply(False, str(error) if known else f"{name} cannot be loaded: {error!r}")
        if reply.success:
            self._announce()
        self._answer(name, reply)

    def _on_request(self, message: String) -> None:
        if self._loading is None:
            self._loading = message.data, self._worker.submit(self._load, message.data)
        else:
            self._answer(message.data, Reply(False, "another policy is being loaded; ask again"))

    def _answer(self, name: str, reply: Reply) -> None:
        level = DiagnosticStatus.OK if reply.success else DiagnosticStatus.ERROR
        self._results.publish(DiagnosticStatus(level=level, name=name, message=reply.message))
        if not reply.success:
            self._log.warning(f"{self._supervisor.skill_runner.gait.name} goes on: {reply.message}")

    def _announce(self) -> None:
        skill_runner = self._supervisor.skill_runner
        gait, made_up = skill_runner.gait, skill_runner.compensation
        self._delay_range.publish(messages.delay_range_to_message(self._supervisor.delay_range))
        text = settings_text(
            gait.origins,
            policy=gait.name,
            path=str(gait.path),
            sha256=gait.network.sha256,
            compensation=made_up is not None,
            predictor=bool(made_up and made_up.predictor),
            skills=skill_runner.skills.names,
        )
        self._settings.publish(String(data=text))
        self._log.info(f"loaded {gait.name} ({gait.network.observation_size} inputs)")
