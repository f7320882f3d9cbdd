import sys

import pytest

from tests.support.wire import Refused, TaskOnWire, eventually, new_id, refused

pytestmark = pytest.mark.usefixtures("harness")
DAILY = "<!-- cron: @daily -->\nGo."


@pytest.fixture
def inbox(server):
    (folder := server.data / "inbox").mkdir(exist_ok=True)
    return folder


async def scan(server, meanwhile=lambda: None):
    scanning = await server.admin.begin("inbox.scan")

    def over():
        meanwhile()
        server.clock.advance(ms=500)
        return scanning.reply.done()

    await eventually(over)
    counts = await scanning
    return counts["accepted"], counts["rejected"], counts["unsteady"]


async def keys(server):
    return sorted(each["key"] for each in (await server.admin.call("task.list"))["tasks"])


def names(folder):
    return sorted(each.name for each in folder.iterdir())


async def test_files_become_tasks_by_themselves(server, inbox):
    (inbox / "每日报告.MD").write_text(DAILY)

    def taken():
        server.clock.advance(seconds=1)
        return (inbox / "accepted/每日报告.MD").exists()

    await eventually(taken)
    detail = await TaskOnWire(server.admin, "每日报告").get()
    assert (detail["owner"], detail["cron"], detail["body"]) == ("admin", "@daily", "Go.")


async def test_a_bad_file_or_a_taken_key_is_rejected_and_nothing_is_overwritten(
    server, admin, inbox
):
    (inbox / "cafe\u0301.txt").write_text(DAILY)
    (inbox / "bad.md").write_text("<!-- cron: 99 * * * * -->\nGo.")
    (inbox / "empty.md").touch()
    assert await scan(server) == (1, 2, 0)
    for text in ("second", "third"):
        (inbox / "café.md").write_text(text)
        assert await scan(server) == (0, 1, 0)

    assert await keys(server) == ["café"]
    assert [(inbox / "rejected" / name).read_text() for name in ("café.md", "café.2.md")] == [
        "second",
        "third",
    ]
    reasons = {
        each["file"]: each["reason"] for each in (await admin.call("inbox.get"))["rejections"]
    }
    assert reasons["bad.md"] == (inbox / "rejected/bad.md.reason").read_text().strip()
    assert (
        "minute" in reasons["bad.md"],
        "blank" in reasons["empty.md"],
        "already" in reasons["café.md"],
    ) == (True,) * 3


async def test_links_hidden_and_temporary_files_are_ignored(server, inbox, tmp_path):
    (tmp_path / "secret.md").write_text(DAILY)
    (inbox / "link.md").symlink_to(tmp_path / "secret.md")
    (inbox / "folder.md").mkdir()
    for name in (".hidden.md", "~$word.txt", "a.md~", ".#lock.md", "a.md.swp", "a.pdf"):
        (inbox / name).write_text(DAILY)
    before = names(inbox)
    assert (await scan(server), names(inbox)) == ((0, 0, 0), before)


async def test_a_file_that_is_still_growing_is_left(server, inbox):
    (file := inbox / "slow.md").write_text(DAILY)
    assert await scan(server, lambda: file.write_text(file.read_text() + "x")) == (0, 0, 1)
    whole = file.read_text()
    await scan(server)
    assert whole.endswith((await TaskOnWire(server.admin, "slow").get())["body"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs file leases")
async def test_so_is_one_whose_writer_has_only_paused(server, inbox):
    with (inbox / "slow.md").open("w") as writer:
        print(DAILY, file=writer, flush=True)
        assert await scan(server) == (0, 0, 1)
    await scan(server)
    assert await keys(server) == ["slow"]


@pytest.mark.parametrize("trusted", [False, True])
async def test_check_and_permissions_need_a_trusted_inbox(server, inbox, trusted):
    await server.restart(inbox_trusted=trusted)
    (inbox / "a.md").write_text("<!-- check: true -->\n" + DAILY)
    (inbox / "b.md").write_text("<!-- permissions: allow -->\n" + DAILY)
    assert await scan(server) == ((2, 0, 0) if trusted else (0, 2, 0))


async def test_queue_dir_moves_the_inbox(server, admin, inbox, tmp_path):
    await admin.call("config.set", queueDir=str(tmp_path / "elsewhere"))
    (tmp_path / "elsewhere/new.md").write_text(DAILY)
    (inbox / "old.md").write_text(DAILY)
    await scan(server)
    assert await keys(server) == ["new"]


async def test_a_file_that_is_moved_back_makes_its_task_again(server, admin, inbox):
    (inbox / "a.md").write_text(DAILY)
    await scan(server)
    await admin.call("task.delete", key="a")
    (inbox / "accepted/a.md").rename(inbox / "a.md")
    await scan(server)
    assert await keys(server) == ["a"]


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "README.md").write_text(DAILY)
    return folder


async def test_files_that_were_there_before_need_a_yes(server, admin, project):
    with refused("invalid_state", "takeExistingFiles", existingFiles=["README.md"]):
        await admin.call("config.set", queueDir=str(project))
    await scan(server)
    assert (names(project), await keys(server)) == (["README.md"], [])
    await admin.call("config.set", queueDir=str(project), takeExistingFiles=True)
    await scan(server)
    assert await keys(server) == ["README"]


async def test_a_former_inbox_needs_a_yes_too(server, admin, inbox, tmp_path):
    await admin.call("config.set", queueDir=str(tmp_path / "elsewhere"))
    (inbox / "notes.md").write_text(DAILY)
    with refused("invalid_state", "notes.md"):
        await admin.call("config.set", queueDir=None)


async def test_another_folder_at_the_same_path_is_left_alone(server, admin, project, tmp_path):
    await admin.call("config.set", queueDir=str(path := tmp_path / "elsewhere"))
    await server.stop()
    path.rename(tmp_path / "gone")
    project.rename(path)
    await server.start()
    with refused("invalid_state", "already holds README.md"):
        await scan(server)
    [item] = (await server.admin.call("digest.get"))["attention"]
    assert ("README.md" in item["text"], names(path)) == (True, ["README.md"])


@pytest.mark.parametrize("fault", [{"agentPreset": "none"}, {"defaultDeadline": "often"}, {}])
async def test_a_refused_change_makes_no_folder(admin, tmp_path, fault):
    await admin.call("config.set", used_id := new_id(), priority=1)
    with pytest.raises(Refused):
        await admin.call(
            "config.set", new_id() if fault else used_id, queueDir=str(tmp_path / "a/b"), **fault
        )
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("how", ["mended", "dismissed"])
async def test_a_rejected_file_needs_a_person_until_it_is_dealt_with(server, admin, inbox, how):
    (inbox / "a.md").write_text("<!-- cron: often -->\nGo.")
    await scan(server)
    server.clock.advance(minutes=400 * 24 * 60)
    [item] = (await admin.call("digest.get"))["attention"]
    if how == "mended":
        (inbox / "a.md").write_text(DAILY)
        await scan(server)
    else:
        await admin.call("digest.dismiss", id=item["id"])
        assert names(inbox / "dismissed") == ["a.md", "a.md.reason"]
    assert (await admin.call("digest.get"))["attention"] == []


async def test_json_and_yaml_are_taken_and_other_files_are_reported(server, admin, inbox):
    (inbox / "a.json").write_text('{"key": "sweep", "content": "Go.", "cron": "@daily"}')
    (inbox / "b.yaml").write_text("cron: '@daily'\nprompt: Go.")
    (inbox / "package.json").write_text('{"name": "site", "version": "1.0.0"}')
    (inbox / "notes.docx").write_text("Go.")
    (inbox / "ci.yml").write_text("on:\n  schedule:\n    - cron: '0 3 * * *'")
    (inbox / "jobs").mkdir()
    (inbox / "jobs/c.md").write_text(DAILY)
    assert await scan(server) == (2, 0, 0)
    assert await keys(server) == ["b", "sweep"]
    ignored = {each["file"] for each in (await admin.call("inbox.get"))["ignored"]}
    assert ignored == {"package.json", "notes.docx", "ci.yml", "jobs"} < set(names(inbox))
    for item in (await admin.call("digest.get"))["attention"]:
        assert "isn't taken" in item["text"]
        await admin.call("digest.dismiss", id=item["id"])
    assert (await admin.call("digest.get"))["attention"] == []
    assert "notes.docx" in names(inbox / "dismissed")
