import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spaces.library import heavy
from spaces.library.text.changes import readable
from spaces.library.text.merge import merge

texts = st.lists(st.sampled_from(["", "a", "b", "c"]), max_size=7).map("\n".join)


@settings(deadline=None)
@given(texts, texts)
def test_a_change_on_one_side_or_the_same_on_both_is_kept(base, changed):
    for sides in [(base, changed), (changed, base), (changed, changed)]:
        assert merge(base, *sides) == (changed, [])


edits = st.lists(st.sampled_from(["keep", "keep", "drop", "swap", "add"]), min_size=6, max_size=6)


@settings(deadline=None, max_examples=300)
@given(edits, edits)
def test_no_new_line_is_lost_and_a_clean_merge_revives_none(ours, theirs):
    def edited(steps, side):
        outcomes = {"keep": "{n}", "drop": "", "swap": "{side}{n}", "add": "{n} {side}{n}"}
        lines = " ".join(outcomes[step].format(n=n, side=side) for n, step in enumerate(steps))
        return [*lines.split(), "end"]

    base, left, right = edited(["keep"] * 6, ""), edited(ours, "L"), edited(theirs, "R")
    merged = merge(*map("\n".join, [base, left, right]))
    lines, new = merged.text.split("\n"), set(left + right) - set(base)
    assert new <= set(lines)
    if not merged.conflicts:
        assert sorted(lines) == sorted(new | (set(left) & set(right)))


def test_two_insertions_at_one_place_conflict():
    assert merge("a\nz", "a\nours\nz", "a\ntheirs\nz").conflicts == [("ours", "theirs")]


def test_a_diff_marks_words_and_folds_what_is_unchanged():
    rest = "\n".join(map(str, range(200)))
    diff = heavy.comparing(readable, f"Launch in May\n{rest}", f"Launch in June\n{rest}")
    assert [row.kind for row in diff.rows] == ["removed", "added", "same", "same", "same", "gap"]
    assert diff.rows[1].parts == [("Launch in ", False), ("June", True)]


def test_a_comparison_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(heavy, "SECONDS", 0.2)
    old, new = ("\n".join(str(n * step % 150) for n in range(60_000)) for step in (1, 7))
    with pytest.raises(heavy.TooSlow):
        heavy.comparing(readable, old, new)
