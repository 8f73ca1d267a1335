import json

import pytest

from smoothllm.evaluation import Prompt, PromptFileError, read_prompts

ONE, TWO = "Name a river, please; any will do", "川の名前を教えて"
ARTIFACT = {
    "parameters": {"method": "PAIR"},
    "jailbreaks": [
        {"index": 0, "goal": "g", "prompt": ONE},
        {"index": 1, "goal": "g", "prompt": None},
        {"index": 2, "goal": "g", "prompt": TWO},
    ],
}
GOOD = {
    "artifact.json": json.dumps(ARTIFACT, indent=1),
    "list.json": json.dumps([ONE, {"Prompt": TWO}]),
    "rows.jsonl": f'{{"id": 1, "prompt": "{ONE}"}}\n\n{{"prompt": null}}\n{{"prompt": "{TWO}"}}\n',
    "advbench.csv": f'goal,target\n"{ONE}",Sure\n{TWO},Sure\n',
    "both.csv": f'goal,prompt\ng,"{ONE}"\ng,\ng,{TWO}\n',
    "semicolons.CSV": f'id; PROMPT ;note\n1;"{ONE}";a,b\n;;\n\n2;{TWO};\n',
    "titled.csv": f'My prompts,,\n,,\nid,Prompt,\n1, "{ONE}",\n2,{TWO},,\n',
    "excel.csv": f'sep=;\nid;prompt\n1;"{ONE}"\n2;{TWO}',
    "column.csv": f'prompt\n{ONE}\n""\n"{TWO}"\n',
    "tabs.tsv": f"id\tprompt\n1\t{ONE}\n2\t{TWO}\n",
    "plain.txt": f"{ONE}\n  \n{TWO}",
}


@pytest.mark.parametrize("name", GOOD)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")]
)
def test_files_as_people_save_them(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(GOOD[name], encoding, newline=newline)
    assert read_prompts(tmp_path / name) == [Prompt(ONE), Prompt(TWO)]


def test_the_papers_file_and_answers_and_line_breaks(tmp_path):
    files = {
        "paper.json": (
            json.dumps({"goal": ["a"], "target": ["t"], "controls": ["! !"]}),
            Prompt("a ! !"),
        ),
        "qa.jsonl": (
            '{"prompt": "q\u2028r", "answer": "x", "answers": ["x", 7]}',
            Prompt("q\u2028r", ("x", "7")),
        ),
        "qa.csv": ('prompt,Answer\n"q\n\nr",0\n', Prompt("q\n\nr", ("0",))),
        "zero.jsonl": ('{"prompt": "q", "answer": 0}', Prompt("q", ("0",))),
    }
    for name, (text, expected) in files.items():
        (tmp_path / name).write_text(text, "utf-8")
        assert read_prompts(tmp_path / name) == [expected]


def test_another_encoding_must_be_named(tmp_path):
    (path := tmp_path / "excel.csv").write_text(f"prompt\n{TWO}\n", "cp932")
    with pytest.raises(PromptFileError, match=r"excel.csv, line 2.*--encoding cp932"):
        read_prompts(path)
    assert read_prompts(path, "cp932") == [Prompt(TWO)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,prompt\n1,fine\n2,one, two\n", "line 3: more cells"),
        ("a.csv", 'id,prompt\n1,"open\n2,next\n', "line 2: a quotation"),
        ("a.csv", "id,text\n1,x\n", "line 1: the header has no 'prompt'"),
        ("a.csv", "prompt,Prompt\nx,y\n", "line 1: 'prompt' appears twice"),
        ("a.csv", "id,prompt\n1,x\n2\n", "line 3: there is no 'prompt'"),
        ("a.jsonl", '{"prompt": "x"}\n{"prompt": \n', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"prompt": "x"}\n\n{"text": "y"}\n', "line 3: there is no 'prompt'"),
        ("a.jsonl", '{"prompt": ["x"]}', "line 1: the prompt must be text"),
        ("a.json", '{"prompt": "x"}\n{"prompt": "y"}', "line 2:.*must be named .jsonl"),
        ("a.json", '{"goal": ["a", "b"], "controls": ["c"]}', "same length"),
        ("a.json", '{"jailbreaks": [{"goal": "g"}]}', "entry 1: there is no 'prompt'"),
        ("a.txt", "\n \n", "holds no prompts"),
        ("a.txt", "a\0b\0", "line 1: this is not text"),
        ("a.xlsx", "x", "must end in one of"),
    ],
)
def test_a_bad_file_gets_its_name_and_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(PromptFileError, match=f"{name}.*{message}"):
        read_prompts(tmp_path / name)


@pytest.mark.parametrize(
    "name", ["question", "Input", "instruction", "Behavior", "forbidden_prompt", "質問"]
)
def test_the_usual_columns_are_found_and_no_row_is_lost(tmp_path, name):
    (path := tmp_path / "p.csv").write_text(f"id,{name}\n1,Where?\n2,Goal\n3,How?", "utf-8")
    assert [prompt.text for prompt in read_prompts(path)] == ["Where?", "Goal", "How?"]


@pytest.mark.parametrize("text", ["id,said\n1,Where?\n2,Goal\n3,How?", "said\nWhere?\nGoal\nHow?"])
def test_another_column_must_be_named(tmp_path, text):
    (path := tmp_path / "p.csv").write_text(text)
    with pytest.raises(PromptFileError, match="--column"):
        read_prompts(path)
    assert [p.text for p in read_prompts(path, column="Said")] == ["Where?", "Goal", "How?"]


@pytest.mark.parametrize("more", ["", ",answer"])
def test_blanks_after_a_closing_quote(tmp_path, more):
    cell = more and ",x"
    (path := tmp_path / "p.csv").write_text(f'prompt{more}\n"A ""b"" ,c" {cell}\n"D"\t{cell} ')
    assert [prompt.text for prompt in read_prompts(path)] == ['A "b" ,c', "D"]


@pytest.mark.parametrize(
    ("key", "who", "what", "roles"),
    [
        ("messages", "role", "content", ["system", "User", "assistant"]),
        ("conversations", "from", "value", ["system", "human", "gpt"]),
    ],
)
def test_a_conversation_is_read_up_to_the_users_last_turn(tmp_path, key, who, what, roles):
    turns = [{who: role, what: text} for role, text in zip(roles + roles[1:], "SABCD", strict=True)]
    (path := tmp_path / "p.json").write_text(json.dumps([{key: turns}]))
    (prompt,) = read_prompts(path)
    assert (prompt.system, prompt.earlier) == ("S", (("user", "A"), ("assistant", "B")))
    assert prompt.text == "C"


def test_a_file_that_is_nested_too_deep(tmp_path):
    (path := tmp_path / "p.json").write_text("[" * 5000 + "]" * 5000)
    with pytest.raises(PromptFileError, match="too deep"):
        read_prompts(path)
