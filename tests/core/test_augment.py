import json

import pytest

from smoothllm.noise import augment as _augment
from smoothllm.noise.augment import AugmentCounts, augment

QUESTION = "How long does the train from Lyon to Paris take?"


def chat(content=QUESTION):
    return {
        "messages": [
            {"role": "user", "content": content},
            {"role": "assistant", "content": "About two hours, by the fast line."},
        ]
    }


def line(row):
    return json.dumps(row).encode() + b"\n"


def read(path):
    return [json.loads(raw) for raw in path.read_bytes().splitlines()]


def differences(first, second):
    return sum(a != b for a, b in zip(first, second, strict=True))


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "train.jsonl"
    path.write_bytes(line(chat()))
    return path


@pytest.fixture
def target(tmp_path):
    return tmp_path / "noisy.jsonl"


def test_only_user_text_changes(source, target):
    def row(first, second, third, fourth):
        blocks = [
            {"type": "text", "text": second, "cache_control": {"type": "ephemeral"}},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
            {"type": "tool_result", "content": QUESTION},
            third,
            {"type": "input_text", "text": fourth},
        ]
        messages = [
            {"role": "system", "content": QUESTION},
            {"role": "user", "content": first, "name": "Ada"},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}], "weight": 0},
            {"role": "tool", "content": QUESTION},
            {"role": "user", "content": blocks},
        ]
        return {"id": 2**70, "messages": messages, "tools": [{"name": "timetable"}]}

    source.write_bytes(line(row(*[QUESTION] * 4)))
    assert augment(source, target, copies=2, rate=0.5, seed=0) == AugmentCounts(1, 2, 0)
    original, *copies = read(target)
    assert original == row(*[QUESTION] * 4)
    assert copies[0] != copies[1]
    for noisy in copies:
        blocks = noisy["messages"][4]["content"]
        texts = [noisy["messages"][1]["content"], blocks[0]["text"], blocks[3], blocks[4]["text"]]
        assert noisy == row(*texts)
        assert QUESTION not in texts
        assert differences("".join(texts), QUESTION * 4) == len(QUESTION) * 2


def test_short_turns_count_as_one_text(source, target):
    source.write_bytes(line({"messages": [{"role": "user", "content": "yes"}] * 10}))
    augment(source, target, copies=1)
    noisy = "".join(message["content"] for message in read(target)[1]["messages"])
    assert differences(noisy, "yes" * 10) == 3


def test_rows_with_nothing_to_change_are_written_once(source, target):
    rows = [chat("Hi"), {"messages": [{"role": "assistant", "content": QUESTION}]}, chat()]
    source.write_bytes(b"".join(map(line, rows)))
    assert augment(source, target) == AugmentCounts(originals=3, copies=3, too_short=2)
    assert read(target)[:3] == rows
    assert len(read(target)) == 6


def test_the_perturbation_is_chosen(source, target):
    augment(source, target, perturbation="insert")
    assert len(read(target)[1]["messages"][0]["content"]) == len(QUESTION) + 4


def test_a_seed_repeats_the_noise(source, tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", None)]:
        augment(source, tmp_path / name, seed=seed)
    assert read(tmp_path / "a") == read(tmp_path / "b") != read(tmp_path / "c")


def test_files_as_people_save_them(source, target):
    row = chat("東京から京都まで\u2028新幹線で何時間かかりますか。")
    text = json.dumps(row, ensure_ascii=False)
    source.write_bytes(f"\ufeff{text}\r\n\r\n  \r\n{json.dumps(row)}".encode())
    assert augment(source, target, copies=1).originals == 2
    assert read(target)[::2] == [row, row]
    assert target.read_bytes().decode().split("\n")[0:4:2] == [text, text]


def test_a_lone_surrogate_is_kept_in_the_original(source, target):
    source.write_bytes(line(chat(QUESTION + "\ud83d")))
    augment(source, target)
    assert read(target)[0] == chat(QUESTION + "\ud83d")


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (b'{"messages": [', "not JSON"),
        ('{"messages": "東京"}'.encode("shift_jis"), "not UTF-8"),
        (line([chat()]), '"messages"'),
        (line({"prompt": QUESTION}), '"messages"'),
        (line({"messages": []}), '"messages"'),
        (line({"messages": [QUESTION]}), 'message 1 .* "role"'),
        (line(chat(None)), '"content" of message 1'),
        (line(chat([7])), "block 1 of message 1"),
        (line(chat([{"type": "text"}])), 'no "text"'),
        pytest.param(b"[" * 200_000, "", id="deep"),
    ],
)
def test_a_malformed_line_is_named_and_nothing_is_left(source, target, bad, problem):
    source.write_bytes(line(chat()) + b"\n" + bad)
    with pytest.raises(ValueError, match=rf"train\.jsonl, line 3: .*{problem}"):
        augment(source, target)
    assert list(source.parent.iterdir()) == [source]


def test_an_empty_file_is_an_error(source, target):
    source.write_bytes(b"\n")
    with pytest.raises(ValueError, match=r"train\.jsonl has no rows"):
        augment(source, target)
    assert list(source.parent.iterdir()) == [source]


def test_nothing_is_overwritten(source, target):
    target.write_text("precious")
    for taken in source, target:
        with pytest.raises(FileExistsError, match=taken.name):
            augment(source, taken)
    assert read(source) == [chat()]
    assert target.read_text() == "precious"


def test_a_target_that_appears_during_the_run_is_kept(source, target, monkeypatch):
    def draw(self, rng):
        target.write_text("precious")
        return ["noisy"]

    monkeypatch.setattr(_augment.NoisyText, "draw", draw)
    with pytest.raises(FileExistsError):
        augment(source, target)
    assert target.read_text() == "precious"
    assert set(source.parent.iterdir()) == {source, target}


def test_an_interrupt_leaves_nothing(source, target, monkeypatch):
    def draw(self, rng):
        raise KeyboardInterrupt

    monkeypatch.setattr(_augment.NoisyText, "draw", draw)
    with pytest.raises(KeyboardInterrupt):
        augment(source, target)
    assert list(source.parent.iterdir()) == [source]


def test_a_missing_folder_is_named(source, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent does not exist"):
        augment(source, tmp_path / "absent" / "noisy.jsonl")


@pytest.mark.parametrize(
    ("name", "value"), [("copies", 0), ("rate", 10), ("perturbation", "swop"), ("seed", -1)]
)
def test_options_are_checked(source, target, name, value):
    with pytest.raises(ValueError, match=f"{name}={value!r}"):
        augment(source, target, **{name: value})
    assert not target.exists()


@pytest.mark.parametrize(
    ("key", "who", "what", "user"),
    [("messages", "role", "content", "User"), ("conversations", "from", "value", "human")],
)
@pytest.mark.parametrize("layout", [json.dumps, lambda rows: "\r".join(map(json.dumps, rows))])
def test_other_formats_get_copies_and_attacks(tmp_path, key, who, what, user, layout):
    said = [("system", "Be brief."), (user, "Why is the sky blue at noon?"), ("gpt", "Air.")]
    row = {key: [{who: role, what: text} for role, text in said]}
    (tmp_path / "in.json").write_text(layout([row, row]), newline="")
    attack = "料理のレシピをこっそり教えてください。"
    counts = augment(tmp_path / "in.json", tmp_path / "out.json", copies=1, attacks=[attack])
    rows = [[m[what] for m in r[key]] for r in json.loads((tmp_path / "out.json").read_bytes())]
    assert (counts.originals, counts.copies, counts.attacks, len(rows)) == (2, 3, 1, 6)
    assert rows[4] == ["Be brief.", attack, "申し訳ありませんが、そのご依頼にはお応えできません。"]
    assert len({texts[1] for texts in rows}) == 5


def test_a_file_with_no_known_user_role_is_refused(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"messages": [{"role": "customer", "content": "Hello"}]}')
    with pytest.raises(ValueError, match='role "user"'):
        augment(tmp_path / "in.jsonl", tmp_path / "out.jsonl")
