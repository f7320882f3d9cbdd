"""A real ACP agent's permission requests and forms, in real browsers."""

import json

import pytest
from playwright.async_api import expect

from tests.console.gestures import has_problem, link, small_targets
from tests.support.browser import DESKTOP, PHONE, button, field, serious_violations
from tests.support.wire import permission

pytestmark = pytest.mark.heavy

RICH_FORM = {
    "type": "object",
    "description": "Nothing is changed until you answer.",
    "required": ["branch", "regions"],
    "properties": {
        "branch": {
            "type": "string",
            "title": "Branch",
            "description": "It starts with release/",
            "pattern": "^release/[0-9.]+$",
        },
        "reset": {
            "type": "boolean",
            "title": "Reset",
            "description": "Deletes the production database first",
        },
        "regions": {
            "type": "array",
            "title": "Regions",
            "description": "Each is billed apart",
            "minItems": 2,
            "maxItems": 2,
            "items": {
                "anyOf": [
                    {"const": "eu", "title": "Europe", "description": "Has the live traffic"},
                    {"const": "us", "title": "America"},
                    {"const": "ap", "title": "Asia"},
                ]
            },
        },
        "plan": {
            "type": "string",
            "title": "Plan",
            "oneOf": [{"const": "hot", "title": "In place", "description": "Drops connections"}],
        },
        "copies": {
            "type": "integer",
            "title": "Copies",
            "enum": [1, 3],
            "enumNames": ["1", "Three"],
        },
        "share": {"type": "number", "title": "Share of traffic", "exclusiveMinimum": 0},
        "contact": {"type": "string", "title": "Contact", "format": "email"},
        "notes": {"type": "string", "title": "Release notes", "format": "uri"},
        "day": {"type": "string", "title": "Day", "format": "date"},
        "start": {"type": "string", "title": "Start", "format": "date-time"},
        "tag": {"type": "string", "title": "Tag", "minLength": 2, "maxLength": 2},
        "hosts": {"type": "array", "title": "Hosts", "items": {"type": "string", "maxLength": 5}},
    },
}


def form(**properties):
    return {"type": "object", "properties": properties}


async def answers_to(session, action_id):
    await session.ending(action_id)
    return [json.loads(line) for line in (await session.reply_to(action_id)).splitlines()]


@pytest.fixture
async def page(browsers, machine, asker):
    return await browsers.open(machine, f"sessions/{asker.id}", timezone_id="Europe/Berlin")


async def test_a_rich_form_shows_its_descriptions_and_keeps_its_rules(asker, page):
    sent = await asker.prompt(json.dumps([RICH_FORM]))
    await expect(field(page, "Reset")).to_have_accessible_description(
        "Deletes the production database first"
    )
    await field(page, "Plan").select_option(label="In place")
    for words in ("until you answer", "billed apart", "live traffic", "Drops conn", "Choose 2."):
        await expect(page.locator(".question")).to_contain_text(words)

    await field(page, "Contact").fill("nobody")
    await field(page, "Release notes").fill("the wiki")
    await button(page, "Answer").click()
    await has_problem(page, "Branch", "Branch can't be empty.")
    await has_problem(page, "Contact", "Contact must be an email address, such as ada@example.com.")
    await has_problem(
        page,
        "Release notes",
        "Release notes must be a whole address, such as https://example.com/page.",
    )
    await expect(field(page, "Branch")).to_be_focused()

    first = {"Branch": "main", "Share of traffic": "0", "Tag": "🚀", "Hosts": "a\ntoo long"}
    right = {"Contact": "a@b.test", "Release notes": "https://b.test/", "Day": "2027-03-01"}
    for label, text in (first | right | {"Start": "2027-03-01T09:30"}).items():
        await field(page, label).fill(text)
    await field(page, "America").check()
    await button(page, "Answer").click()
    await has_problem(page, "Branch", "Branch isn't in the form that the agent asks for.")
    await has_problem(page, "Regions", "Regions must have at least 2 items.")
    await has_problem(page, "Share of traffic", "Share of traffic must be more than 0.")
    await has_problem(page, "Tag", "Tag must have at least 2 characters.")
    await has_problem(page, "Hosts", "Hosts has an item that must have at most 5 characters.")
    await expect(page.locator(".question").get_by_text("[0-9.]")).to_have_count(0)
    assert await serious_violations(page) == []

    mended = {"Branch": "release/2.0", "Share of traffic": "0.5", "Tag": "🚀🚀", "Hosts": "a\n\nb"}
    for label, text in mended.items():
        await field(page, label).fill(text)
    await field(page, "Copies").select_option(label="Three")
    await field(page, "Europe").check()
    await expect(page.get_by_role("alert")).to_have_count(0)
    await field(page, "Asia").check()
    await button(page, "Answer").click()
    await has_problem(page, "Regions", "Regions must have at most 2 items.")
    await field(page, "Asia").uncheck()
    await button(page, "Answer").click()
    [answer] = await answers_to(asker, sent)
    assert answer["content"] == {
        "branch": "release/2.0",
        "reset": False,
        "regions": ["eu", "us"],
        "plan": "hot",
        "copies": 3,
        "share": 0.5,
        "contact": "a@b.test",
        "notes": "https://b.test/",
        "day": "2027-03-01",
        "start": "2027-03-01T08:30:00.000Z",
        "tag": "🚀🚀",
        "hosts": ["a", "b"],
    }


@pytest.mark.parametrize("pattern", ["^(a+)+$", "(?P<python>only"], ids=["endless", "invalid"])
async def test_a_pattern_that_cannot_be_checked_is_left_to_the_agent(asker, page, pattern):
    sent = await asker.prompt(json.dumps([form(word={"type": "string", "pattern": pattern})]))
    await field(page, "word").fill("a" * 60 + "!")
    await button(page, "Answer").click()
    assert (await answers_to(asker, sent))[0]["content"] == {"word": "a" * 60 + "!"}


async def test_a_typed_answer_outlasts_a_reload_and_the_question_itself(asker, page):
    await asker.prompt(json.dumps([form(why={"type": "string", "title": "Why"})] * 3))
    await field(page, "Why").fill("a long thought")
    await page.reload()
    await link(page, "Tasks").click()
    await page.go_back()
    await expect(field(page, "Why")).to_have_value("a long thought")
    await button(page, "Answer").click()
    await expect(field(page, "Why")).to_have_value("")

    await field(page, "Why").fill("too late")
    question = await asker.question()
    await asker.control("respondElicitation", requestId=question["requestId"], action="decline")
    kept = page.locator(".docked > .notice")
    await expect(kept).to_contain_text(["too late"])
    await expect(field(page, "Why")).to_have_value("")
    await button(kept, "Discard").click()
    await expect(kept).to_have_count(0)


async def test_the_transcript_records_each_question_its_answer_and_who_gave_it(
    browsers, machine, asker, page
):
    await machine.token("bob")
    await asker.call("session.grant", name="bob", level="edit")
    bobs = await browsers.open(machine, f"sessions/{asker.id}", "bob")
    plan = form(plan=RICH_FORM["properties"]["plan"])
    sent = await asker.prompt(json.dumps(["ls\n-la", plan, plan, "reboot"]))
    await button(bobs, "Allow").click()
    await field(page, "Plan").select_option("hot")
    await button(page, "Answer").click()
    await expect(bobs.locator(".asked")).to_have_count(2)
    await button(bobs, "Decline").click()
    await expect(button(page, "Allow")).to_be_visible()
    await button(page, "Stop").click()
    await asker.ending(sent)
    await asker.call("queue.resume")
    await asker.call("session.update", permissions="deny")
    await asker.run(json.dumps(["halt"]))

    for _ in ("as it happened", "from the server's messages"):
        await expect(page.locator(".asked")).to_have_text(
            [
                "lsbob chose “Allow”.",
                "How shall I deploy?admin answered.PlanIn place",
                "How shall I deploy?bob declined.",
                "rebootIt closed without an answer.",
                "haltNo person answered. Turnkeeper chose “Reject”.",
            ]
        )
        await expect(page.locator(".reply > *").nth(1)).to_contain_text('"optionId": "yes"')
        await page.reload()
    await page.locator(".asked summary").first.click()
    await expect(page.locator(".asked pre")).to_have_text("ls\n-la")


@pytest.mark.parametrize(
    "device",
    [DESKTOP, PHONE, PHONE | {"viewport": {"width": 740, "height": 375}}],
    ids=["desktop", "phone", "phone on its side"],
)
async def test_the_answers_are_in_sight_however_long_the_question(browsers, machine, asker, device):
    page = await browsers.open(machine, f"sessions/{asker.id}", **device)
    await asker.prompts(json.dumps(["make\n" * 200, RICH_FORM]), "[]", "[]")
    for name, start in (("Allow", "asks for permission"), ("Answer", "The agent asks")):
        await expect(button(page, name)).to_be_in_viewport(ratio=1)
        await expect(page.locator(".question").get_by_text(start)).to_be_in_viewport()
        await expect(page.get_by_text("More below")).to_be_in_viewport()
        await page.locator(".question-end").evaluate("end => end.scrollIntoView(false)")
        await expect(page.get_by_text("More below")).to_be_hidden()
        if device != DESKTOP:
            assert await small_targets(page) == []
        await button(page, name).click()
    await expect(field(page, "Branch")).to_be_in_viewport()


async def test_a_task_that_waits_for_an_answer_says_so(browsers, machine, asker):
    await machine.admin.new_task(content=json.dumps(["git push"]), agentPreset="asker")
    page = await browsers.open(machine, "tasks")
    await expect(page.locator("main .badge")).to_have_text("Needs an answer")
    await link(page, "task").click()
    await expect(page.locator("main .badge")).to_have_text(["Needs an answer"] * 2)
    await expect(page.get_by_text("The agent asks: git push")).to_be_visible()
    await expect(page).to_have_title("Needs an answer · task · Turnkeeper")
    await link(page, "Answer it").click()
    await expect(button(page, "Allow")).to_be_visible()


async def test_a_generated_schema_keeps_its_types_rules_and_descriptions(asker, page):
    null = {"type": "null"}
    generated = form(
        copies={"anyOf": [{"type": "integer", "minimum": 1}, null], "default": None},
        dry={"type": ["boolean", "null"]},
        plan={"anyOf": [{"$ref": "#/$defs/Plan"}, null]},
        spares={"type": "array", "items": {"allOf": [{"$ref": "#/$defs/Plan"}]}},
        loop={"$ref": "#/properties/loop"},
    )
    plan = {"enum": ["hot", "cold"], "description": "Drops connections"}
    sent = await asker.prompt(json.dumps([generated | {"$defs": {"Plan": plan}}]))
    await expect(field(page, "plan")).to_have_accessible_description("Drops connections")
    await field(page, "plan").select_option("hot")
    await field(page, "dry").check()
    await field(page, "cold").check()
    await field(page, "copies").fill("0")
    await button(page, "Answer").click()
    await has_problem(page, "copies", "Copies must be at least 1.")
    await field(page, "copies").fill("3")
    await button(page, "Answer").click()
    [answer] = await answers_to(asker, sent)
    assert answer["content"] == {"copies": 3, "dry": True, "plan": "hot", "spares": ["cold"]}


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_a_caution_stands_beside_allow_and_stays_in_the_record(
    browsers, server, session, harness, device
):
    await server.token("viewer")
    await session.call("session.grant", name="viewer", level="view")
    await session.prompt("Edit it")
    turn = await harness.take()
    question = permission("edit", rawInput={"text": "line\n" * 200})
    question["caution"] = "it is outside the session's folder"
    await harness.begin("turn.ask", actionId=turn["id"], question=question)
    words = "Take care: it is outside the session's folder."
    viewer = await browsers.open(server, f"sessions/{session.id}", "viewer")
    await expect(viewer.locator(".question")).to_contain_text(words)

    page = await browsers.open(server, f"sessions/{session.id}", **device)
    await expect(page.get_by_text(words)).to_be_in_viewport(ratio=1)
    await expect(button(page, "Allow")).to_be_in_viewport(ratio=1)
    assert await serious_violations(page) == []
    await button(page, "Allow").click()
    await expect(page.locator(".asked").get_by_text(words)).to_be_visible()
    await page.reload()
    await expect(page.locator(".asked").get_by_text(words)).to_be_visible()
