"""The cases leave out no rule, method, message or route."""

import json
import re
from functools import cache
from pathlib import Path

from turnkeeper_conformance.case import load_cases
from turnkeeper_conformance.profiles import PROFILES, profiles_of
from turnkeeper_conformance.target import Target
from turnkeeper_protocol.methods import METHODS, SERVER_MESSAGES

ROOT = Path(__file__).parents[2]
all_cases = cache(load_cases)


@cache
def usual_steps(*profiles):
    """Those that run without any further option."""
    target = Target("", "", profiles=profiles)
    return [
        step for case in all_cases() if not target.options_missing_for(case) for step in case.steps
    ]


def test_every_rule_in_the_manual_has_one_id_and_a_case():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    rules = re.findall(r"\*\*([A-Z]\d+)\*\*", pages)
    assert sorted(rules) == sorted({rule for case in all_cases() for rule in case.rules})
    assert len({case.id for case in all_cases()}) == len(all_cases())


def test_each_profile_calls_each_of_its_methods_as_someone_who_may():
    """A server could refuse a caller before it finds that it lacks the method."""
    for profiles in {frozenset(profiles_of(method)) for method in METHODS}:
        steps = usual_steps(*profiles)
        called = {step.call for step in steps if step.error not in ("forbidden", "unauthenticated")}
        assert called >= {method for method in METHODS if profiles_of(method) == profiles}


def test_every_message_from_the_server_is_expected():
    expected = {"agent_session_log" if step.log else step.expect for step in usual_steps(*PROFILES)}
    assert expected - {None} == {message.name for message in SERVER_MESSAGES}


def test_every_http_route_is_requested():
    requested = {(step.http or step.stream or "").split("?")[0] for step in usual_steps(*PROFILES)}
    shapes = {re.sub(r"\$\{.*?\}", "{}", each) for each in requested}
    paths = json.loads((ROOT / "schemas/openapi.json").read_text())["paths"]
    routes = {f"{verb.upper()} {re.sub(r'{.*?}', '{}', p)}" for p in paths for verb in paths[p]}
    assert routes - shapes == set()
