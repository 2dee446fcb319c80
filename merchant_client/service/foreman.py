"""Decides when to train, work out lists ahead, test and join a round. Each runs in a child process, one at a time."""

import logging
import math
import time
from datetime import UTC, datetime, timedelta

from merchant_client.service import state
from merchant_client.service.contact import Contact
from merchant_client.store import Store
from shared.children import Child

LOOK_EVERY = 0.25
RETRY_TRAINING_AFTER = 300.0
PREPARE_EVERY = 900.0
"""The least time between two workings-out of one model's lists, in a shop whose catalogue keeps changing."""
SECONDS_TO_FINISH = 600.0
"""How long a child may go on with a step after its round has ended."""

IDLE, TRAINING, TESTING, IN_ROUND = "idle", "training", "running the back-test", "in a round"
PREPARING = "working out lists ahead"
TASKS = {TRAINING: "train", PREPARING: "prepare", TESTING: "backtest", IN_ROUND: "round"}

log = logging.getLogger(__name__)


class Foreman:
    def __init__(self, store: Store, contact: Contact, url: str, train_every: timedelta) -> None:
        self._store, self._contact, self._url, self._train_every = store, contact, url, train_every
        self._child: Child | None = None
        self._activity, self._problem = IDLE, ""
        self._round: int | None = None
        self._end_by = math.inf
        self._train_after = 0.0
        self._prepared: tuple[float, float] | None = None
        """The model whose lists were last worked out, by its timestamp, and when."""
        self._state: state.State | None = None
        self._asked: set[str] = set()
        self._publish()  # the first step may have a large model to load

    def ask(self, activity: str) -> None:
        """Have TRAINING or TESTING begin as soon as nothing else is running."""
        self._asked.add(activity)

    def has_to_finish(self, activity: str) -> bool:
        return activity in self._asked or activity == self._activity

    def step(self) -> float:
        called = self._contact.round
        if self._child and self._child.status is not None:
            self._settle(self._child.status)
        if called and called != self._round:
            if self._activity == TESTING:
                self.ask(TESTING)
            self._start(IN_ROUND)  # a round retrains the shop, so it cuts a training short
            self._round = called
        elif self._activity == IN_ROUND and not called:
            self._wind_down()
        elif self._activity in (IDLE, PREPARING) and (TRAINING in self._asked or self._training_is_due()):
            self._start(TRAINING)
        elif self._activity in (IDLE, PREPARING) and TESTING in self._asked:
            self._start(TESTING)
        elif self._activity == IDLE and self._preparing_is_due():
            self._start(PREPARING)
        if not called:  # another network, or one restored from a backup, may use the number again
            self._round = self._contact.abandoned = None
        self._publish()
        return LOOK_EVERY

    def stop(self) -> None:
        if self._child:
            self._child.end()
        self._child, self._activity, self._end_by = None, IDLE, math.inf

    def _start(self, activity: str) -> None:
        self.stop()
        self._child = Child("merchant_client.service.tasks", TASKS[activity], self._store.home)
        self._activity = activity
        self._asked.discard(activity)
        log.info("Agent: %s", activity)

    def _wind_down(self) -> None:
        assert self._child
        if self._contact.membership is None or time.monotonic() > self._end_by:
            self.stop()
        elif self._end_by == math.inf:
            self._child.ask_to_finish()
            self._end_by = time.monotonic() + SECONDS_TO_FINISH

    def _settle(self, status: int) -> None:
        self._problem = f"it failed while {self._activity} (exit status {status}): see its log" if status else ""
        if self._activity == TRAINING and (status or self._contact.shop.model is None):
            self._train_after = time.monotonic() + RETRY_TRAINING_AFTER
        if self._activity == PREPARING and (model := self._contact.shop.model):
            self._prepared = model.timestamp, time.monotonic()
        if status and self._activity == IN_ROUND:
            self._contact.abandoned = self._round
        log.log(logging.ERROR if status else logging.INFO, "Agent: %s", self._problem or IDLE)
        self.stop()

    def _training_is_due(self) -> bool:
        if time.monotonic() < self._train_after:
            return False
        if (model := self._contact.shop.model) is None:
            return not self._store.is_empty()
        if self._store.erased_since(model.revision):
            return True
        return datetime.now(UTC) >= model.trained_at + self._train_every and model.revision != self._store.revision()

    def _preparing_is_due(self) -> bool:
        if not (model := self._contact.shop.model):
            return False
        if (
            self._prepared
            and self._prepared[0] == model.timestamp
            and time.monotonic() < self._prepared[1] + PREPARE_EVERY
        ):
            return False
        return self._contact.shop.edition.lacks_lists

    def _publish(self) -> None:
        problems = [problem for problem in (self._contact.problem, self._problem) if problem]
        current = state.State(url=self._url, activity=self._activity, problems=problems)
        if current != self._state:
            current.save(self._store.home / state.FILE)
            self._state = current
