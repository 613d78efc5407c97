"""Proximal policy optimisation of a left-right symmetric actor."""

import io
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from microduck_core.robot.joints import Array
from microduck_core.system.files import write_whole
from microduck_lab.train import contract
from microduck_lab.train.task import CRITIC_INPUT_COUNT, WalkingTask

_DISCOUNT = 0.98
_GAE_LAMBDA = 0.95
_REWARD_SCALE = 0.02
_CLIP = 0.2
_EPOCHS = 3
_GENTLE_RATE = 2e-5
_MINIBATCHES = 6


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden),
        nn.ELU(),
        nn.Linear(hidden, 128),
        nn.ELU(),
        nn.Linear(128, outputs),
    )


def _tensor(values: object) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32)


class PpoLearner:
    def __init__(self, seed: int, horizon_ticks: int) -> None:
        self._horizon_ticks = horizon_ticks
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        self._actor = _perceptron(contract.INPUT_COUNT, 128, contract.JOINT_COUNT)
        self._critic = _perceptron(CRITIC_INPUT_COUNT, 192, 1)
        self._std = torch.ones(contract.JOINT_COUNT)
        with torch.no_grad():
            self._actor[-1].weight *= 0.1
            self._actor[-1].bias *= 0.0
        self._input_mirror = _tensor(contract.input_mirror())
        self._action_mirror = _tensor(contract.action_mirror())
        self._parameters = [*self._actor.parameters(), *self._critic.parameters()]
        self._optimiser = torch.optim.Adam(self._parameters, lr=1e-3)

    def actor_layers(self) -> list[tuple[Array, Array]]:
        """Each layer's weights, as (inputs, outputs), and its biases."""
        return [
            (layer.weight.detach().numpy().T, layer.bias.detach().numpy())
            for layer in self._actor
            if isinstance(layer, nn.Linear)
        ]

    def set_actor(self, layers: list[tuple[Array, Array]]) -> None:
        linear = [layer for layer in self._actor if isinstance(layer, nn.Linear)]
        for layer, (weights, biases) in zip(linear, layers, strict=True):
            layer.weight.data.copy_(_tensor(weights.T.copy()))
            layer.bias.data.copy_(_tensor(biases.copy()))

    def warm_up_critic(self, task: WalkingTask, exploration: float, batches: int) -> None:
        """An exported gait has no critic, and an ignorant one would spoil the actor at once."""
        self._actor.requires_grad_(False)
        for _ in range(batches):
            self.improve(task, 1e-9, exploration)
        self._actor.requires_grad_(True)
        self._optimiser.param_groups[0]["lr"] = _GENTLE_RATE

    def save(self, path: str) -> None:
        torch.save([self._parameters, self._optimiser.state_dict()], content := io.BytesIO())
        write_whole(Path(path), content.getvalue())

    def load(self, path: str) -> None:
        parameters, optimiser_state = torch.load(path, weights_only=True)
        for ours, saved in zip(self._parameters, parameters, strict=True):
            ours.data.copy_(saved)
        self._optimiser.load_state_dict(optimiser_state)

    def _distribution(self, inputs: Tensor) -> Normal:
        # Averaging with the mirror image leaves the gait no side to drift to.
        mirrored = self._actor(inputs @ self._input_mirror) @ self._action_mirror
        mean = (self._actor(inputs) + mirrored) / 2
        return Normal(mean, self._std.expand_as(mean), validate_args=False)

    def improve(self, task: WalkingTask, target_kl: float, exploration: float) -> dict[str, float]:
        """Gather one batch from the task, learn from it, and return figures for the log."""
        # Left to learn its own spread, the actor stops exploring before it finds a step.
        self._std[:] = exploration
        self._std[contract.HEAD] = exploration / 2
        with torch.no_grad():
            batch, figures = self._gather(task)
            before = self._distribution(batch[0])
        inputs, critic_inputs, outputs, advantages, returns = batch
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        log_prob_before = before.log_prob(outputs).sum(-1)
        for _ in range(_EPOCHS):
            for rows in torch.randperm(len(inputs)).chunk(_MINIBATCHES):
                now = self._distribution(inputs[rows])
                ratio = (now.log_prob(outputs[rows]).sum(-1) - log_prob_before[rows]).exp()
                clipped = ratio.clamp(1 - _CLIP, 1 + _CLIP)
                gain = torch.minimum(ratio * advantages[rows], clipped * advantages[rows]).mean()
                value_loss = (self._critic(critic_inputs[rows])[:, 0] - returns[rows]).square()
                self._optimiser.zero_grad()
                (value_loss.mean() - gain).backward()
                nn.utils.clip_grad_norm_(self._parameters, 1.0)
                self._optimiser.step()
        with torch.no_grad():
            kl = float(kl_divergence(before, self._distribution(inputs)).sum(-1).mean())
        settings = self._optimiser.param_groups[0]
        nudge = np.clip((target_kl / max(kl, 1e-9)) ** 0.3, 0.7, 1.2)
        settings["lr"] = float(np.clip(settings["lr"] * nudge, 1e-5, 3e-3))
        return figures

    def _gather(self, task: WalkingTask) -> tuple[list[Tensor], dict[str, float]]:
        ticks, outcomes = [], []
        for _ in range(self._horizon_ticks):
            inputs, critic_inputs = map(_tensor, task.observe())
            outputs = self._distribution(inputs).sample()
            outcomes.append(task.step(outputs.numpy().astype(float)))
            ticks.append((inputs, critic_inputs, outputs))
        inputs, critic_inputs, outputs = (torch.stack(part) for part in zip(*ticks, strict=True))
        values = self._critic(critic_inputs)[..., 0]
        next_value = self._critic(_tensor(task.observe()[1]))[:, 0]
        advantages, running = torch.zeros_like(values), torch.zeros_like(next_value)
        for tick, outcome in reversed(list(enumerate(outcomes))):
            goes_on = _tensor(~outcome.ended)
            # A duck that ran out of time is credited with what it would have gone on to earn.
            future = goes_on * next_value + _tensor(outcome.ended & ~outcome.fell) * values[tick]
            surprise = _tensor(outcome.reward) * _REWARD_SCALE + _DISCOUNT * future - values[tick]
            running = surprise + _DISCOUNT * _GAE_LAMBDA * goes_on * running
            advantages[tick], next_value = running, values[tick]
        figures = {
            "reward": float(np.mean([outcome.reward for outcome in outcomes])),
            "falls": float(np.sum([outcome.fell for outcome in outcomes])),
            **outcomes[-1].figures,
        }
        parts = (inputs, critic_inputs, outputs, advantages, advantages + values)
        return [part.flatten(0, 1) for part in parts], figures
