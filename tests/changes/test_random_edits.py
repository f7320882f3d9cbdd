"""Random edits by an agent and a person, with undos and redos, against a simple model.

The model is a set of cells. A text file has several, far enough apart to merge, and one for its
mode. A link is a single cell. An action is the cells that it changed. To add a move, such as a
landing, add a method to `Play` and name it in `MOVES`.
"""

import itertools
import random
import stat

import pytest

from tests.support.checkpointing import picture

PATHS = ("a", "b b", "d/c", "d/e/f", "g/\udce9")
LINES = 3
MODES = (0o644, 0o600, 0o755)


class InTheWay(Exception):
    pass


def take_back(before, after, now):
    """A file is None, a link's target, or its mode and its lines."""
    if now in (before, after):
        return before
    if not all(isinstance(each, tuple) for each in (before, after, now)):
        raise InTheWay
    touched = before[0] ^ after[0]
    lines = [*zip(before[1:], after[1:], now[1:], strict=True)]
    if any(old != new and present not in (old, new) for old, new, present in lines):
        raise InTheWay
    mode = now[0] & ~touched | before[0] & touched
    return mode, *(present if old == new else old for old, new, present in lines)


def text_of(lines):
    return "".join(f"{line}\n{n}a\n{n}b\n{n}c\n" for n, line in enumerate(lines)).encode()


class Play:
    MOVES = ("agent",) * 4 + ("person",) * 3 + ("undo",) * 4 + ("undo_and_redo", "restart")

    def __init__(self, seed, new_keeper, folder):
        self.random, self.new_keeper, self.folder = random.Random(seed), new_keeper, folder
        self.session = new_keeper().session(folder)
        self.files = dict.fromkeys(PATHS)
        self.actions = {}
        self.words = (f"word {each}" for each in itertools.count())

    async def person(self):
        self.edit()

    async def agent(self):
        before = dict(self.files)
        async with self.session.turn() as turn:
            self.edit()
        self.note(turn.id, before, turn.changes)

    async def undo(self, action_id=None):
        if not self.actions:
            return None
        action_id = action_id or self.random.choice([*self.actions][-4:])
        wanted, in_the_way = {}, set()
        for path, (before, after) in self.actions[action_id].items():
            try:
                wanted[path] = take_back(before, after, self.files[path])
            except InTheWay:
                in_the_way.add(spelled(path))
        undo_id, result = await self.session.undo(action_id)
        if in_the_way:
            assert (result.refused.reason, {*result.refused.paths}) == ("conflict", in_the_way)
            return None
        assert result.refused is None
        before, self.files = self.files, self.files | wanted
        self.note(undo_id, before, result.changes)
        return undo_id

    async def undo_and_redo(self):
        before = picture(self.folder)
        if undo_id := await self.undo():
            assert await self.undo(undo_id)
        assert picture(self.folder) == before

    async def restart(self):
        self.session.keeper.close()
        self.session = self.new_keeper().session(self.folder, self.session.id)
        await self.session.keeper.recover()

    def edit(self):
        for path in self.random.sample(PATHS, self.random.randint(0, 2)):
            self.files[path] = new = self.edited(self.files[path])
            (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            if file.is_symlink() or not isinstance(new, tuple):
                file.unlink(missing_ok=True)
            if isinstance(new, tuple):
                file.write_bytes(text_of(new[1:]))
                file.chmod(new[0])
            elif new:
                file.symlink_to(new)

    def edited(self, file):
        if (luck := self.random.random()) < 0.1:
            return None if luck < 0.07 else next(self.words)
        if not isinstance(file, tuple):
            return self.random.choice(MODES), *itertools.islice(self.words, LINES)
        cell = self.random.randint(0, LINES)
        value = next(self.words) if cell else self.random.choice(MODES)
        return *file[:cell], value, *file[cell + 1 :]

    def note(self, action_id, before, changes):
        changed = [path for path in PATHS if before[path] != self.files[path]]
        self.actions[action_id] = {path: (before[path], self.files[path]) for path in changed}
        named = {name for each in changes.files for name in (each.path, each.from_) if name}
        assert named == {*map(spelled, changed)}

    def compare(self):
        found = {
            path: (stat.S_IMODE(mode), data) if stat.S_ISREG(mode) else str(data)
            for path, (mode, data) in picture(self.folder).items()
            if not stat.S_ISDIR(mode)
        }
        assert found == {
            path: (file[0], text_of(file[1:])) if isinstance(file, tuple) else file
            for path, file in self.files.items()
            if file
        }


def spelled(path):
    return path.replace("\udce9", "\\xe9")


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(each, marks=pytest.mark.heavy) for each in range(1, 7))]
)
async def test_the_folder_is_always_as_the_model_says(seed, new_keeper, folder):
    play = Play(seed, new_keeper, folder)
    for _ in range(120):
        await getattr(play, play.random.choice(play.MOVES))()
        play.compare()
