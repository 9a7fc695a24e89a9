"""Sends a seeded mixture through every fault at once, then does what an operator would, and checks."""

import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.faults import checker, workload
from tests.faults.checker import Finding
from tests.support.receiver import Answer

RATES = {
    "kill": 0.005,  # before and after each call to AWS or to a consumer
    "throttle": 0.01,
    "lost response": 0.01,
    "failed call": 0.005,
    "conflict": 0.03,
    "partial batch": 0.02,  # of each entry
    "drop": 0.02,
    "repeat": 0.03,
}
_PATIENCE_SECONDS = 300  # with no change at all; a doorbell that is lost twice waits 200 s for its third
_RELOADS = 8
_PER_SECOND = 50


class Storm:
    def __init__(self, rig, events, seed, *, without=None, rates=RATES, log=lambda line: None):
        self._rig, self._seed, self._without, self._rates, self._log = rig, seed, without, rates, log
        self._source = f"storm-{seed}-{without or 'whole'}"
        self._mixture = workload.mixture(self._source, events, seed)
        self._reloads = min(_RELOADS, events // 100)
        self._sent, self._tries = [], Counter()
        self._down, self._mended = None, False
        self._started = time.time()

    def run(self):
        """Returns the findings."""
        with self._rig.hurried():
            findings = self._weather() or self._mend()
        return findings + checker.check_facts(self._sent, self._rig.fact_ids(self._source))

    def _weather(self):
        """Until each event has reached its consumers or has a dead letter."""
        rig = self._rig
        rig.apply()
        for name in workload.STORM_CONSUMERS:
            rig.behave(name, self._answer)
        rig.inject(self._rates, self._seed, self._without)
        self._send()
        findings = self._settle(self._owed_or_refused)
        letters, seen = rig.letters(self._source), rig.seen(self._source)
        self._letters = Counter(letter.kind for letter in letters)
        return findings + checker.check_deaths(letters, seen, rig.excused(), workload.ATTEMPTS)

    def figures(self):
        journal = [entry for entry in self._rig.journal() if entry["at"] >= self._started]
        seen, by_key = self._rig.seen(self._source), defaultdict(list)
        for call in seen:
            by_key[call.key].append(call)
        kills = {(entry["function"], entry["where"]) for entry in journal if entry["fault"] == "kill"}
        return {
            "seconds": round(time.time() - self._started),
            "events": len(self._sent),
            "facts": len(self._rig.fact_ids(self._source)),
            "deliveries": len(by_key),
            "calls": dict(Counter(str(call.status) for call in seen)),
            "repeated_calls": sum(len(checker.repeated(calls)) for calls in by_key.values()),
            "faults": dict(Counter(entry["fault"] for entry in journal)),
            "kinds_of_kill_point": len(kills),
            "reloads": self._reloads,
            "dead_letters": dict(self._letters),
            "open_letters_at_end": len(self._rig.letters()),
            "dlq_depth_at_end": self._rig.dlq_depth(),
        }

    def _send(self):
        """In stretches. Between two, the config is reloaded, and for half of each one consumer is down."""
        dice, size = random.Random(self._seed), -(-len(self._mixture) // (self._reloads + 1))
        for stretch in range(self._reloads + 1):
            events = self._mixture[stretch * size : (stretch + 1) * size]
            if stretch:
                self._rig.apply(reloads=stretch)
                # At once, so that it meets functions that still hold the config before.
                audience = workload.to("left", "right")
                events = [workload.one(self._source, -stretch, f"added_{stretch}", audience), *events]
            victim = dice.choice(workload.STORM_CONSUMERS)
            for start in range(0, len(events), 10):
                self._down = victim if self._reloads and start >= len(events) / 2 else None
                self._rig.put(events[start : start + 10])
                time.sleep(10 / _PER_SECOND)
            self._sent += events
            self._log(f"sent {len(self._sent)}")
        self._down = None

    def _answer(self, call):
        consumer, key = call.path[1:], (call.path, call.json["id"])
        if consumer == self._down:
            return Answer(503)
        if call.json["type"] == "doomed" and not self._mended:
            return Answer(500)
        self._tries[key] += 1
        luck = random.Random(f"{self._seed} {key} {self._tries[key]}").random()
        if consumer == "moody" and luck < 0.1:
            return Answer(200, delay=3) if luck < 0.005 else Answer(500)
        return Answer(delay=0.02)

    def _mend(self):
        """Fixes the consumer and the taxonomy, replays twice at once, and discards the conflicts."""
        rig, cli = self._rig, self._rig.deployed.cli
        self._mended = True
        rig.apply(reloads=self._reloads, mended=True)
        early = {each.detail["id"] for each in self._sent if each.detail["type"] == "added_early"}
        self._sent = [each._replace(valid=each.valid or each.detail["id"] in early) for each in self._sent]
        rig.inject(self._rates, self._seed, self._without)
        letters = rig.letters(self._source)
        again = [each.id for each in letters if each.kind == "exhausted" or each.event_id in early]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: cli("dlq", "replay", *again, "--yes", check=False), range(2)))
        cli("dlq", "discard", *(each.id for each in letters if each.kind == "conflict"), "--yes")
        return self._settle(self._owed)

    def _owed_or_refused(self):
        letters = self._rig.letters(self._source)
        dead = {Finding("lost", each.event_id, each.consumer) for each in letters}
        findings = [each for each in self._check_calls() if each not in dead]
        return findings + checker.check_refusals(self._sent, letters) + self._check_depth()

    def _owed(self):
        letters = self._rig.letters(self._source)
        # The moody consumer can exhaust a replay too.
        if unlucky := [each.id for each in letters if each.kind == "exhausted" and each.replayable]:
            self._rig.deployed.cli("dlq", "replay", *unlucky, "--yes", check=False)
        invalid = {each.detail["id"] for each in self._sent if not each.valid}
        left_open = [
            Finding("letter left open", event_id)
            for event_id in invalid ^ {each.event_id for each in letters}
        ]
        return self._check_calls() + left_open + self._check_depth()

    def _check_calls(self):
        return checker.check_calls(self._sent, self._rig.seen(self._source), self._rig.excused())

    def _check_depth(self):
        waiting = sum(letter.replayable for letter in self._rig.letters())
        return [Finding("wrong DLQ depth", "")] * abs(self._rig.dlq_depth() - waiting)

    def _settle(self, check):
        """The faults go on until all but 2% of the work is done, so that they strike the recovery too."""
        before, changed_at = None, time.monotonic()
        while True:
            time.sleep(1 + len(self._sent) / 4000)
            idle = not self._rig.messages_left()
            findings = check()
            curable = [each for each in findings if each.kind != "repeated"]
            if sum(bool(each.event_id) for each in curable) <= len(self._sent) // 50:
                self._rig.inject(without=self._without)
            if (state := Counter(each.kind for each in findings)) != before:
                before, changed_at = state, time.monotonic()
                self._log(f"outstanding: {dict(state)}")
            # With no sweep and no message, nothing is left that could ever do more.
            finished = idle and (not curable or (self._without == "sweep" and not self._rig.messages_left()))
            if finished or time.monotonic() - changed_at > _PATIENCE_SECONDS:
                self._rig.inject()
                return findings
