import pytest

from edge_agent.errors import AgentError
from edge_agent.files import new_folder, require_space


def test_a_folder_is_replaced_only_when_its_draft_is_finished(tmp_path):
    target = tmp_path / "bundle"
    with new_folder(target) as draft:
        (draft / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), new_folder(target) as draft:
        (draft / "a").write_text("new")
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["bundle"]
    assert (target / "a").read_text() == "old"


def test_what_a_killed_run_left_is_cleared_or_restored(tmp_path):
    for name in (".bundle.partial", ".bundle.old"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
    with pytest.raises(ZeroDivisionError), new_folder(tmp_path / "bundle") as draft:
        assert not list(draft.iterdir())
        raise ZeroDivisionError
    assert (tmp_path / "bundle/file").read_text() == ".bundle.old"


def test_too_little_space_is_refused_with_both_sizes(tmp_path):
    with pytest.raises(AgentError, match=r"new/bundle: needs 1000000.0 GB but the disk has \d"):
        require_space(tmp_path / "new/bundle", 10**15)
