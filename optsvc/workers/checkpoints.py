"""One attempt at a trial: the checkpoint that it goes on from, and when it takes the next."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import optuna

from objectives.checkpoint import Checkpoint
from optsvc.config.specification import StudySpec
from optsvc.problems.problem import VERSION
from optsvc.storage.store import ARTIFACT, INHERITED_STEPS, Lease, Store, StoredCheckpoint
from optsvc.workers.messages import Parent
from optsvc.workers.output import LOG, Excerpt, log_of
from optsvc.workers.provenance import Provenance
from optsvc.workers.publisher import Publisher
from optsvc.workers.study_copy import StudyCopy
from samplers.core.pauses import CONTINUES, PAUSED, continued_from
from samplers.pausing import MOST_KEPT

TRAINING_PER_SAVE = 20
"""A trial trains at least this many times as long as its last checkpoint took."""
RESUMES = "resumes"
"""The user attribute that counts how often the trial went on from a checkpoint."""
_MEGABYTE = 10**6
_NOT_INHERITED = {CONTINUES, RESUMES, "sampler_seconds"}
_CODE = {"scoring", "code", "data", "plugins", "helpers", "definition"}


class TrialKeeper:
    """The service's `objectives.checkpoint.Keeper`."""

    def __init__(
        self,
        store: Store,
        lease: Lease,
        spec: StudySpec,
        local: StudyCopy,
        parent: Parent,
        publisher: Publisher,
        provenance: Provenance,
    ) -> None:
        self._store, self._lease, self._spec, self._local = store, lease, spec, local
        self._parent, self._publisher, self._provenance = parent, publisher, provenance
        self.most_bytes = int(spec.search.checkpoint_limit * _MEGABYTE)
        self.earlier_seconds = 0.0
        """How long the trial had run when its checkpoint was taken."""
        self._earlier_log = self._remark = ""
        self._stored = self._usable() if lease.has_checkpoint and self.most_bytes else None
        self._ending = ExitStack()
        self._started = self._due = self._asked = 0.0
        self._has_parted = False
        self._checkpoint = Checkpoint(self if self.most_bytes else None)
        self.pause_among: list[int] = []
        """Set it to pause the trial after its step. It is the answer of `PausingPruner.pause`."""
        if INHERITED_STEPS in local.trials[lease.number].system_attrs:
            self._inherit(0)  # unless a checkpoint gives them back

    @property
    def can_pause(self) -> bool:
        return self._checkpoint.is_in_loop

    @contextmanager
    def serving(self, trial: optuna.Trial) -> Iterator[None]:
        """In the block the trial has a `checkpoint`."""
        self._trial, self._started = trial, time.monotonic()
        self._due = self._started + self._spec.search.checkpoint_every
        vars(trial)["checkpoint"] = self._checkpoint
        with self._ending:
            self._ending.callback(self._checkpoint.close)
            yield

    def load(self) -> Mapping[str, bytes]:
        """Also gives the trial back its curve, attributes, constraints and artifacts."""
        self._ending.enter_context(self._parent.training())
        stored, self._stored, trial = self._stored, None, self._trial
        if not stored:
            return {}
        then, now = stored.facts["late_imports"], self._late_imports()
        if any(now.get(name, digest) != digest for name, digest in then.items()):
            self._start_again("was taken with other code")
            return {}
        own = self._local.trials[self._lease.number]
        reported, constrained = set(own.intermediate_values), set(own.constraints)
        attributes = stored.facts["attributes"] | {"worker": self._lease.worker}
        if not stored.facts.get(PAUSED):
            attributes[RESUMES] = attributes.get(RESUMES, 0) + 1
        if inherited := stored.facts.get("inherited"):
            self._inherit(inherited)
        for key, value in attributes.items():
            trial.set_user_attr(key, value)
        for step, value in stored.facts["curve"]:
            if step not in reported:
                trial.report(value, step)
        for key in stored.facts["constraints"].keys() - constrained:
            trial.set_constraint(key, stored.facts["constraints"][key])
        loops = dict(stored.files)
        for name in (name for name in stored.files if name.startswith(ARTIFACT)):
            self._local.artifacts[name.removeprefix(ARTIFACT)] = loops.pop(name)
        self._publisher.send_soon()
        return loops

    def is_due(self) -> bool:
        self._asked = time.monotonic()
        is_parting = self._parent.is_leaving and not self._has_parted
        return self._asked >= self._due or is_parting or bool(self.pause_among)

    def save(self, loops: Mapping[str, bytes]) -> None:
        is_parting = self._parent.is_leaving
        self._publisher.send()  # without its parameters a checkpoint is of no use
        trial = self._local.trials[self._lease.number]
        facts = self._identity() | {
            "late_imports": self._late_imports(),
            "curve": list(trial.intermediate_values.items()),
            "attributes": trial.user_attrs,
            "constraints": trial.constraints,
            "seconds": self.earlier_seconds + self._asked - self._started,
            "log": self._earlier_log,
            "inherited": trial.system_attrs.get(INHERITED_STEPS, 0),
        }
        files = dict(loops) | self._local.artifacts_as_attachments()
        if self.pause_among:
            self._pause(facts, files)
        else:
            self._store.save_checkpoint(self._lease, StoredCheckpoint(facts, files))
        now, least = time.monotonic(), self._spec.search.checkpoint_every
        self._due = now + max(least, TRAINING_PER_SAVE * (now - self._asked))
        if is_parting:
            self._has_parted = True
            self._parent.done_training()

    def give_up(self, reason: str) -> None:
        self._remark = f"[No checkpoints: {reason}.]"
        self._parent.note(f"A trial of '{self._spec.name}' goes without checkpoints: {reason}.")
        self._parent.done_training()

    def log(self, *endings: str) -> dict[str, bytes]:
        """The attachment, which begins with what the earlier attempts printed."""
        return log_of(self._earlier_log + self._parent.take_output(), self._remark, *endings)

    def _pause(self, facts: dict[str, Any], files: dict[str, bytes]) -> None:
        """End the trial, and leave its checkpoint to another. If that cannot be saved, go on."""
        order, self.pause_among = self.pause_among, []
        kept = min(max(self.most_bytes // max(sum(map(len, files.values())), 1), 1), MOST_KEPT)
        if self._lease.number not in order[:kept]:
            raise optuna.TrialPruned
        attributes = {k: v for k, v in facts["attributes"].items() if k not in _NOT_INHERITED}
        facts = facts | {PAUSED: True, "inherited": len(facts["curve"]), "attributes": attributes}
        facts |= {"seconds": 0.0, "log": ""}
        if self._store.save_checkpoint(self._lease, StoredCheckpoint(facts, files)):
            self._local.set_trial_system_attr(self._lease.trial_id, PAUSED, order[kept:])
            self._remark = f"[Paused after {len(facts['curve'])} steps, with a checkpoint.]"
            raise optuna.TrialPruned

    def _inherit(self, steps: int) -> None:
        self._local.set_trial_system_attr(self._lease.trial_id, INHERITED_STEPS, steps)

    def _usable(self) -> StoredCheckpoint | None:
        stored, now = self._store.load_checkpoint(self._lease), self._identity()
        if not stored:
            self._start_again("is not whole")
        elif stored.facts["code"] != now["code"]:
            self._start_again("was taken with other code")
        elif not stored.facts["params"].items() <= now["params"].items():
            self._start_again("was taken with other parameters")
        else:
            self._go_on(stored.facts)
            return stored
        return None

    def _go_on(self, facts: Mapping[str, Any]) -> None:
        last = self._store.attachment(self._lease.uid, self._lease.number, LOG) or b""
        older, printed = facts["log"], last.decode(errors="replace")
        resumed = f"[Worker {self._lease.worker} went on from {facts['seconds']:.0f} s.]\n"
        if facts.get(PAUSED):
            earlier = continued_from(self._local.trials[self._lease.number])
            resumed = f"[It goes on from trial {earlier}, after {len(facts['curve'])} steps.]\n"
        text = older + ("" if printed in older else printed) + resumed  # a silent one left the last
        self.earlier_seconds, self._earlier_log = facts["seconds"], Excerpt(text.encode()).text()

    def _start_again(self, why: str) -> None:
        self._earlier_log += f"[The trial starts again, as its checkpoint {why}.]\n"

    def _identity(self) -> dict[str, Any]:
        trial = self._local.trials[self._lease.number]
        spaces = trial.distributions.items()
        return {
            "code": self._spec.model_dump(mode="json", include=_CODE) | {"version": VERSION},
            "params": {name: space.to_internal_repr(trial.params[name]) for name, space in spaces},
        }

    def _late_imports(self) -> dict[str, str]:
        return self._provenance.late_imports(())
