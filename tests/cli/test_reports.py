import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from commands import adds, foldproof, subtracts, write

NAME = "src_<script>&[a](b){0}]]>\\x1b"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    odd = NAME.removeprefix("src").replace("\\x1b", "\\1B")
    pair = write(
        folder / "a b.mlir",
        adds("src", 1) + subtracts("tgt", -1),
        adds(f'"src{odd}"', 1) + subtracts(f'"tgt{odd}"', 1),
        adds("src_broken", 1).replace("%x, %c", "%x, <b>") + adds("tgt_broken", 1),
        "func.func @src_odd(%x: i8) {\nreturn\n}\nfunc.func @tgt_odd(%x: f32, %y: f32) {\nreturn\n}\n",
    )
    kinds = "junit", "sarif", "html"
    assert foldproof("check", pair, *(f"--{kind}={folder / 'new' / kind}" for kind in kinds)).code == 1
    return {kind: (folder / "new" / kind).read_text() for kind in kinds}


def test_junit(reports):
    root = ElementTree.fromstring(reports["junit"])
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    cases = {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")}
    assert cases == {"src": [], NAME: ["failure"], "src_broken": ["error"], "src_odd": ["skipped"]}
    assert "%x = 0" in root.find(".//failure").text


def test_sarif(reports):
    [run] = json.loads(reports["sarif"])["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(result["ruleId"], result["level"]) for result in run["results"]] == [
        ("refuted", "error"),
        ("error", "error"),
        ("unsupported", "note"),
    ]
    assert [place["region"]["startLine"] for place in places] == [11, 23, 31]
    assert places[0]["artifactLocation"]["uri"].endswith("/a%20b.mlir")
    assert "[a\\](b){{0}}" in run["results"][0]["message"]["text"]


def test_the_page_is_self_contained_and_shows_user_text_as_text(reports):
    tags, links, texts = set(), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for key, value in attributes if key in ("href", "src"))

        def handle_data(self, data):
            texts.append(data.strip())

    Reader().feed(reports["html"])
    assert not tags & {"script", "b", "link"} and links == ["#finding-1", "#finding-2"]
    assert {f"@{NAME}", "%r = arith.subi %x, %c : i8", "first difference"} < set(texts)


def test_a_report_that_cannot_be_written_loses_no_result(tmp_path):
    pair = write(tmp_path / "pair.mlir", adds("src", 1), subtracts("tgt", -1))
    done = foldproof("check", pair, "--junit", tmp_path, "--html", tmp_path / "page.html")
    assert done.code == 2 and "cannot write" in done.err and "1 proved" in done.out
    assert (tmp_path / "page.html").exists()
