"""No feed is lost, however its reader exported it."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelucb.tables.grid import LIMITS
from kernelucb.tables.opml import Feed, is_opml, read_opml

URL = "https://a.example/feed"
WORDS = st.lists(st.sampled_from([*"aé&<>\"'/=", "&amp;", "<!--", "-->", " title='", "<outline "]))


@pytest.fixture
def read(tmp_path):
    def read(body, before="", encoding="utf-8"):
        path = tmp_path / "export"
        path.write_bytes(f"{before}<opml><body>\n{body}\n</body></opml>".encode(encoding))
        assert is_opml(path)
        return read_opml(path)[0]

    return read


@given(st.lists(st.tuples(WORDS, WORDS, st.integers(0, 3)), min_size=1, max_size=5))
def test_what_an_xml_library_writes_comes_back(tmp_path_factory, entries):
    root, wanted = ElementTree.Element("opml"), []
    body = ElementTree.SubElement(root, "body")
    for at, (*texts, depth) in enumerate(entries):
        title, about = (" ".join("".join(words).split()) for words in texts)
        parent, folders, url = body, [f"f{at}{d}" for d in range(depth)], f"{URL}?a={at}&copy=1"
        for folder in folders:
            parent = ElementTree.SubElement(parent, "outline", text=folder)
        ElementTree.SubElement(parent, "outline", text=title, description=about, xmlUrl=url)
        wanted.append((url, title, about, " / ".join(folders)))
    path = tmp_path_factory.getbasetemp() / "written.opml"
    ElementTree.ElementTree(root).write(path)
    assert read_opml(path) == (wanted, [])


@pytest.mark.parametrize(
    "about",
    [
        "Q & A",
        'In "Hard", it\'s "so"',
        '<a href="x">link</a> <br/>',
        '<img src="x"/>',
        '"',
        "a < b",
    ],
)
def test_unescaped_text_loses_nothing(read, about):
    feeds = read(
        f'<outline text="F"><outline text="A" description="{about}" xmlUrl="{URL}?a&copy=1"/>'
        f'<outline xmlUrl="{URL}" description="{about}" text="B" /></outline>'
        f'<outline xmlUrl="{URL}/c"/>'
    )
    assert feeds == [
        (f"{URL}?a&copy=1", "A", about, "F"),
        (URL, "B", about, "F"),
        (f"{URL}/c", "", "", ""),
    ]


def test_loose_markup(read):
    feeds = read(
        f"<OUTLINE TEXT='F'><outline xmlurl={URL}/1 text=One>"
        f'<outline type="rss" url="{URL}/2"></outline>'
        f'<!-- <outline xmlUrl="{URL}/gone"/> --><outline text="A note"/></OUTLINE>'
        f'<outline text="Caf&eacute; &#233;"xmlUrl=" {URL}/3 "/>'
    )
    assert feeds == [
        Feed(f"{URL}/1", "One", "", "F"),
        Feed(f"{URL}/2", "", "", "F"),
        Feed(f"{URL}/3", "Café é", "", ""),
    ]


@pytest.mark.parametrize(
    ("encoding", "declared", "title"),
    [
        ("utf-16", "UTF-16", "Café"),
        ("cp1252", "UTF-8", "Café"),
        ("koi8-r", "KOI8-R", "Наука"),
        ("cp1252", "ISO-8859-1", "“Café”"),
        ("iso-8859-2", "ISO-8859-2", "Śląsk"),
        ("iso-8859-15", "ISO-8859-15", "5 €"),
        ("utf-8", "ISO-8859-1", "Café"),
    ],
)
def test_encodings(read, encoding, declared, title):
    before = f'<?xml version="1.0" encoding="{declared}"?>'
    assert read(f'<outline text="{title}" xmlUrl="{URL}"/>', before, encoding)[0].title == title


def test_categories_are_folders_too(read):
    feeds = read(
        f'<outline text="F" category="/Daily"><outline xmlUrl="{URL}" category="/Art/Film, R"/>'
        f'</outline><outline xmlUrl="{URL}" text="A & B" category="Go"/>'
    )
    assert [feed.folder for feed in feeds] == ["F, Daily, Art / Film, R", "Go"]
    assert feeds[1].title == "A & B"


def test_a_comment_and_all_that_is_inside_it_is_skipped_with_a_note(tmp_path):
    (path := tmp_path / "a.opml").write_text(
        '<opml><outline text="Old" isComment="true"><outline text="F"><outline xmlUrl="a"/>'
        '</outline><outline xmlUrl="b" isComment="false"/></outline>'
        '<outline xmlUrl="c" isComment="false"/><outline text="Q & A" isComment="true" xmlUrl="d"/>'
        "</opml>"
    )
    feeds, notes = read_opml(path)
    assert [feed.url for feed in feeds] == ["c"]
    assert notes == ["a.opml: outlines marked isComment were skipped: 3 in all"]


def test_a_feed_with_children_does_not_end_its_folder(read):
    feeds = read(
        '<outline text="F"><outline xmlUrl="a"><outline text="A note"></outline>'
        '<outline xmlUrl="b"/></outline><outline xmlUrl="c"/></outline><outline xmlUrl="d"/>'
    )
    assert [(feed.url, feed.folder) for feed in feeds] == [*zip("abcd", [*"FFF", ""], strict=True)]


def test_broken_bytes_lose_no_feed(tmp_path):
    path = tmp_path / "mixed.opml"
    path.write_bytes(
        b'<?xml version="1.0" encoding="UTF-8"?>\n<opml version="2.0"><head></head><body>\n'
        b'<outline text="Caf\xc3\xa9 \xe9" type="rss" xmlUrl="u\0"/>\n</body></opml>'
    )
    feeds, notes = read_opml(path)
    assert [feed.url for feed in feeds] == ["u"]
    assert "give --encoding" in notes[0]


def test_no_entity_is_resolved(read, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("contents")
    before = f'<!DOCTYPE opml [<!ENTITY far SYSTEM "{other.as_uri()}"><!ENTITY near "xx">]>'
    assert read(f'<outline text="&far;&near;" xmlUrl="{URL}"/>', before)[0].title == "&far;&near;"


def test_a_cut_file_keeps_its_whole_addresses_and_says_so(tmp_path):
    path = tmp_path / "cut.opml"
    path.write_text(f'<opml><body><outline xmlUrl="{URL}"/><outline xmlUrl="https://b.exa')
    feeds, notes = read_opml(path)
    assert [feed.url for feed in feeds] == [URL]
    assert "cut short" in notes[-1]


def test_refusals(read, monkeypatch):
    with pytest.raises(ValueError, match="no feeds"):
        read('<outline text="Only a folder"/>')
    monkeypatch.setitem(LIMITS, "bytes of OPML", 10)
    with pytest.raises(ValueError, match="more than 10 bytes of OPML"):
        read(f'<outline xmlUrl="{URL}"/>')


def test_every_feed_of_the_public_lists_is_kept(public_data):
    counts = []
    for path in sorted((public_data / "opml").glob("*.opml")):
        feeds, notes = read_opml(path)
        urls = re.findall(r'xmlUrl="([^"]+)"', path.read_text(encoding="utf-8"))
        assert [feed.url for feed in feeds] == [url.replace("&amp;", "&") for url in urls]
        assert all(feed.title for feed in feeds)
        assert (len({feed.folder for feed in feeds}), notes) == (1, [])
        counts.append(len(feeds))
    assert counts == [7, 16, 21, 11, 11, 24, 7, 26]
